// Puts a copy button on each block of TOML and each command.
// @ts-check

/** How long the button says what happened, in milliseconds. */
const NOTICE = 2000;

/**
 * @param {HTMLPreElement} block
 * @returns {Promise<string>} What to tell the reader.
 */
async function copy(block) {
  try {
    await navigator.clipboard.writeText(block.textContent ?? "");
    return "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard, but may still copy its selection.
    getSelection()?.selectAllChildren(block);
    return document.execCommand("copy") ? "Copied" : "Selected";
  }
}

for (const block of document.querySelectorAll("pre")) {
  const button = Object.assign(document.createElement("button"), { className: "copy", textContent: "Copy" });
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    button.textContent = await copy(block);
    setTimeout(() => (button.textContent = "Copy"), NOTICE);
  });
  block.before(button);
}
