// Behaviour that every page shares, switched on by data attributes. Pages work without it.
(() => {
  // Unfold keeps the theme under this key, so the superuser's pages follow the same choice.
  const THEME = "adminTheme";
  const applyTheme = () => {
    document.documentElement.className = JSON.parse(localStorage.getItem(THEME) ?? '"auto"');
  };
  applyTheme();

  document.addEventListener("DOMContentLoaded", () => {
    const sidebar = document.getElementById("sidebar");
    const current = sidebar?.querySelector("[aria-current]");
    if (current) sidebar.scrollTop = current.offsetTop + 3 * current.offsetHeight - sidebar.clientHeight;
  });

  const closeMenus = (except) => {
    for (const menu of document.querySelectorAll("details.menu[open]")) {
      if (!menu.contains(except)) menu.open = false;
    }
  };

  document.addEventListener("click", ({ target }) => {
    closeMenus(target);
    const { theme, copy, tickAll } = target.closest("[data-theme], [data-copy], [data-tick-all]")?.dataset ?? {};
    if (theme) {
      localStorage.setItem(THEME, JSON.stringify(theme));
      applyTheme();
    }
    if (copy) {
      // Selecting it as well serves pages on plain HTTP, which have no clipboard.
      const source = document.getElementById(copy);
      getSelection().selectAllChildren(source);
      navigator.clipboard?.writeText(source.textContent).then(() => (target.textContent = "Copied"));
    }
    // A list's button acts on the filters as they are typed, whether or not they have been applied.
    const [link, filters] = [target.closest("a[data-with-filters]"), document.querySelector("form.filters")];
    if (link && filters) link.search = new URLSearchParams(new FormData(filters));
    if (tickAll) {
      for (const box of document.getElementsByName(tickAll)) box.checked = target.checked;
    }
  });

  document.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
  });

  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      document.querySelector("details.menu[open] summary")?.focus();
      closeMenus(null);
    }
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      // The form's first button, as for Enter. Where there is no obvious one, that is a disabled one.
      event.preventDefault();
      [...(event.target.form?.elements ?? [])].find((control) => control.type === "submit")?.click();
    }
    const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
    if (typing && event.key === "Escape") event.target.blur();
    if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const control = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
    if (control?.checkVisibility()) {
      event.preventDefault();
      control.matches("input, textarea") ? control.focus() : control.click();
    }
  });
})();
