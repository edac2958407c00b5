"""Child process: the GPUs that the installed build of llama.cpp can use. Asking loads their drivers."""

import xllamacpp  # type: ignore[import-untyped]

from .children import Parent

if __name__ == "__main__":
    parent = Parent()
    for device in xllamacpp.get_device_info():
        # An integrated GPU has a type of its own, and reports the machine's memory.
        if device["type"] == xllamacpp.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_GPU:
            parent.send(device["memory_total"])
