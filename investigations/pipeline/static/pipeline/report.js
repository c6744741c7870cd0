// Follows a run that is under way, and opens a citation beside the report. The page works without it.
(() => {
  const part = async (url, id) => {
    const response = await fetch(url);
    if (!response.ok) throw new Error(response.statusText);
    return new DOMParser().parseFromString(await response.text(), "text/html").getElementById(id);
  };

  const follow = async () => {
    try {
      const [shown, fresh] = [document.getElementById("progress"), await part(location.href, "progress")];
      if (!fresh) return location.reload();
      if (fresh.innerHTML !== shown.innerHTML) shown.replaceChildren(...fresh.childNodes);
      setTimeout(follow, 1000);
    } catch {
      setTimeout(follow, 5000);
    }
  };
  if (document.getElementById("progress")) setTimeout(follow, 500);

  const drawer = document.getElementById("drawer");
  document.addEventListener("click", async (event) => {
    if (event.target === drawer) return drawer.close();
    const link = event.target.closest("a[data-observation]");
    if (!link || !drawer || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const observation = await part(link.href, "observation").catch(() => null);
    if (!observation) return location.assign(link.href);
    drawer.querySelector("h2").textContent = observation.dataset.title;
    drawer.querySelector("header a").href = link.href;
    drawer.querySelector("#drawer-body").replaceChildren(observation);
    drawer.showModal();
  });
})();
