// Runs before Streamlit's own script. owner.py fills in the pass when the address has the token.
{
  const given = "NEW_PASS";
  if (given) localStorage.setItem("sage-pass", given);

  const address = new URL(location);
  if (address.searchParams.has("token")) {
    address.searchParams.delete("token");
    history.replaceState(null, "", address);
  }

  if (!localStorage.getItem("sage-pass")) {
    window.stop();
    document.documentElement.textContent = "Open the address that `sage ui` printed, with its token.";
  }

  window.WebSocket = class extends WebSocket {
    constructor(url, protocols) {
      const withPass = new URL(url);
      withPass.searchParams.set("pass", localStorage.getItem("sage-pass"));
      super(withPass, protocols);
    }
  };
}
