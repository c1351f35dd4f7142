// Conveniences only: every page works without this.
addEventListener("keydown", (event) => {
  const field = event.target.closest("input, textarea, select");
  if (field) {
    if (event.key === "Escape") field.blur();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form?.requestSubmit();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { j: 1, k: -1 }[event.key];
  const rows = [...document.querySelectorAll("[data-row]")];
  const target = step
    ? rows[rows.indexOf(document.activeElement) + step]
    : [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
  if (!target) return;
  event.preventDefault();
  if (step || target.matches("input")) target.focus();
  else target.click();
});

// Storage, unlike a cookie, belongs to one port. So it can lead from the bare address to where the pages are.
const { home, signedOut } = document.body.dataset;
if (home) localStorage.home = home;
else if (signedOut !== undefined && location.pathname === "/" && localStorage.home) location.replace(localStorage.home);
else if (signedOut !== undefined) localStorage.removeItem("home");
