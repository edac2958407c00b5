"""A scripted reply as each maker's own API sends it, whole or streamed. The SDKs' own types check the shapes."""

import json

from anthropic.types import Message
from google.genai.types import GenerateContentResponse
from openai.types.responses import Response

from .scripted import Raw

SIGNATURE = "c2lnbmVkIHRob3VnaHQ="
PROMPT, CACHED, WRITTEN, COMPLETION = 9000, 8000, 500, 40


def _events(events):
    text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
    return Raw(200, text, {"Content-Type": "text/event-stream"})


def _calls(reply):
    return [(call["id"], call["function"]["name"], call["function"]["arguments"]) for call in reply.tool_calls]


def anthropic(reply, request):
    reasons = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}
    usage = {"input_tokens": PROMPT - CACHED - WRITTEN, "output_tokens": COMPLETION}
    usage |= {"cache_read_input_tokens": CACHED, "cache_creation_input_tokens": WRITTEN}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    Message.model_validate(message)
    thought = {"type": "thinking", "thinking": "", "signature": ""}
    blocks = [(thought, {"type": "signature_delta", "signature": SIGNATURE})]
    if reply.content:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.content}))
    for identifier, name, arguments in _calls(reply):
        use = {"type": "tool_use", "id": identifier, "name": name, "input": {}}
        blocks.append((use, {"type": "input_json_delta", "partial_json": arguments}))
    events = [{"type": "message_start", "message": message}]
    for index, (block, delta) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    end = {"type": "message_delta", "delta": {"stop_reason": reasons[reply.finish_reason]}, "usage": usage}
    return _events([*events, end, {"type": "message_stop"}])


def gemini(reply, request):
    reasons = {"length": "MAX_TOKENS", "content_filter": "SAFETY"}
    parts = [{"functionCall": {"name": name, "args": json.loads(arguments)}} for _, name, arguments in _calls(reply)]
    parts = parts or [{"text": reply.content}]
    parts[0]["thoughtSignature"] = SIGNATURE
    usage = {"promptTokenCount": PROMPT, "cachedContentTokenCount": CACHED, "totalTokenCount": PROMPT + COMPLETION}
    usage |= {"candidatesTokenCount": 10, "thoughtsTokenCount": COMPLETION - 10}
    content, end = (
        {"content": {"role": "model", "parts": parts}},
        {"finishReason": reasons.get(reply.finish_reason, "STOP")},
    )
    common = {"usageMetadata": usage, "modelVersion": "gemini-4-hydrogen"}
    whole = common | {"candidates": [content | end]}
    GenerateContentResponse.model_validate_json(json.dumps(whole))
    if "stream" not in request.path:
        return Raw(200, whole)
    chunks = [common | {"candidates": [candidate]} for candidate in (content, end)]
    return Raw(
        200, "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks), {"Content-Type": "text/event-stream"}
    )


def openai(reply, request):
    items = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}]
    if reply.content:
        text = {"type": "output_text", "text": reply.content, "annotations": []}
        items.append({"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]})
    for identifier, name, arguments in _calls(reply):
        items.append(
            {"type": "function_call", "id": "fc_1", "call_id": identifier, "name": name, "arguments": arguments}
        )
    usage = {"input_tokens": PROMPT, "output_tokens": COMPLETION, "total_tokens": PROMPT + COMPLETION}
    usage["input_tokens_details"] = {"cached_tokens": CACHED, "cache_write_tokens": WRITTEN}
    usage["output_tokens_details"] = {"reasoning_tokens": 30}
    reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(reply.finish_reason)
    response = {"id": "resp_1", "object": "response", "created_at": 0, "model": "m", "output": items, "usage": usage}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "status": "completed"}
    response |= {"status": "incomplete", "incomplete_details": {"reason": reason}} if reason else {}
    Response.model_validate(response)
    if not request.body.get("stream"):
        return Raw(200, response)
    events = []
    for index, item in enumerate(items):
        place = {"output_index": index, "item_id": item["id"], "content_index": 0}
        empty = {name: type(item[name])() for name in ("arguments", "content") if name in item}
        start = {name: value for name, value in (item | empty).items() if name != "encrypted_content"}
        events.append(place | {"type": "response.output_item.added", "item": start})
        if item["type"] == "message":
            events.append(place | {"type": "response.output_text.delta", "delta": reply.content})
        if item["type"] == "function_call":
            events.append(place | {"type": "response.function_call_arguments.delta", "delta": item["arguments"]})
        events.append(place | {"type": "response.output_item.done", "item": item})
    return _events([*events, {"type": f"response.{response['status']}", "response": response}])
