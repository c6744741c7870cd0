// While documents wait, keep the list current, unless the reader is typing in it.
setInterval(() => {
  if (!document.hidden && !document.activeElement.matches("input, select")) location.reload();
}, 4000);
