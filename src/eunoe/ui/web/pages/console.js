// Replaces the parts that have changed, and leaves open what the reader has opened.
const served = new Map();
const parts = (page) => [...page.querySelectorAll("[data-live]")];
for (const part of parts(document)) served.set(part.id, part.innerHTML);

async function refresh() {
  const answer = await fetch(location.href, { headers: { Accept: "text/html" } });
  if (!answer.ok) throw new Error(answer.status);
  const page = Object.assign(document.createElement("template"), { innerHTML: await answer.text() }).content;
  if (parts(page).length !== served.size) return location.reload();
  for (const part of parts(page)) {
    const shown = document.getElementById(part.id);
    if (served.get(part.id) === part.innerHTML || getSelection().containsNode(shown, true) && !getSelection().isCollapsed) continue;
    served.set(part.id, part.innerHTML);
    const open = new Set([...shown.querySelectorAll("details[open]")].map((each) => each.id));
    for (const each of part.querySelectorAll("details")) each.open = open.has(each.id);
    shown.replaceChildren(...part.childNodes);
  }
}

(function again() {
  setTimeout(async () => {
    if (!document.hidden) document.getElementById("lost").hidden = await refresh().then(() => true, () => false);
    again();
  }, 2000);
})();
