// Where typing goes. A text field always has the focus, even an unseen one, since dead keys, input methods and pasting
// work nowhere else. It is the view's open editor; else the one that is armed; else a field for stray typing.
//
// A field that has the focus but has not been typed in is `data-idle`, and the view's commands work there.

const view = document.getElementById("view");
const stray = document.getElementById("stray");
const strayInput = stray.querySelector("input");

export const FIELDS = "input:not([type=checkbox]), textarea, select";
export const CONTROLS = `${FIELDS}, a, button, summary, input`;

/** The field that is being typed in, whether or not it has the focus. */
export const openField = () =>
  "idle" in stray.dataset ? document.querySelector("#view:not([inert]) .editor:not([data-idle]) textarea") : strayInput;

export function focusView() {
  const target = openField() ?? (!view.inert && view.querySelector("[data-armed]"));
  // Even focusing what has the focus makes the browser lay the page out.
  if ((target || strayInput) !== document.activeElement) (target || strayInput).focus({ preventScroll: true });
}

/** As `focusView`, unless the user has put the focus somewhere. */
export function refocus() {
  const { activeElement: focused } = document;
  if (!focused?.matches(CONTROLS) || focused.closest("[data-idle]")) focusView();
}

/** An idle field must not bring up a touch screen's keyboard. */
export function setIdle(wrapper, input, idle) {
  wrapper.toggleAttribute("data-idle", idle);
  input.inputMode = idle && matchMedia("(pointer: coarse)").matches ? "none" : "text";
}

function closeStray() {
  strayInput.value = "";
  setIdle(stray, strayInput, true);
}

// Text that nothing on screen takes stays here, with its spaces and its Enter, which would otherwise be commands.
strayInput.addEventListener("input", () =>
  strayInput.value.trim() ? setIdle(stray, strayInput, false) : closeStray(),
);
strayInput.addEventListener("blur", () => document.activeElement !== strayInput && closeStray());
strayInput.addEventListener("keydown", (event) => {
  if ("idle" in stray.dataset || event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  closeStray();
  focusView();
});
closeStray();

// Text that was selected with the pointer keeps the focus, so that it can be copied.
addEventListener("click", () => getSelection().isCollapsed && refocus());
