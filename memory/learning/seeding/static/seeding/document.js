// Copies what the reader selects in a document into the form that proposes a note from it.
document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const text = document.getElementById("document-text");
  const field = document.getElementById("id_quotes");
  const isInside = text?.contains(selection.anchorNode) && text.contains(selection.focusNode);
  if (field && isInside && selection.toString().trim()) field.value = selection.toString().trim();
});
