// A sign-in link carries its key in the fragment, which browsers never send to a server or its logs.
import "./forms.js";

function signInFromLink() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (!key) return;
  history.replaceState(null, "", location.pathname + location.search);
  const form = document.getElementById("signin");
  form.elements.key.value = key;
  // Any site can open such a link, so the server asks before it leaves another project for it.
  form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "linked" }));
  form.requestSubmit();
}

// What the last person saw must not outlast their sign-in.
sessionStorage.clear();
addEventListener("hashchange", signInFromLink);
signInFromLink();
