// Changes the stored answer without a reload, so that the criterion being written stays.
import { refresh, toast } from "./page.js";

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-in-place], .trial .pagination a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState(null, "", link.href);
  refresh().catch((error) => toast(error.message));
});

// A verdict is shown only beside the words that it is about.
document.addEventListener("input", ({ target }) => {
  if (target.closest("#trial")) document.getElementById("tried").replaceChildren();
});
