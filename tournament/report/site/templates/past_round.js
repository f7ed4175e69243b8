// Added to the published copy of a stored round, whose pages say nothing of later ones.
{
  const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const latestUrl = new URL("../../../index.html", document.currentScript.src);
  const notice = createElement("p", { className: "notice", id: "past-round" });
  notice.append(createElement("strong", { textContent: {{ name|tojson }} + " is a past round." }), " ");
  notice.append(createElement("a", { href: latestUrl, textContent: "See the latest standings" }));
  notice.style.cssText = "position: sticky; top: 0; z-index: 5";
  document.querySelector("main").prepend(notice);
  document.title = `Past round: ${document.title}`;
}
