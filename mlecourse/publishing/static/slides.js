// Fits a deck's slides to 1280 × 720, and shows one at a time.
const FONT_SIZES = [28, 26, 24, 22]; // in px; a slide that overflows at the last size is split
const SPLIT_FONT_SIZE = 24;
const UNSPLITTABLE = "p:not(.admonition-title), li, div.math, table, pre, figure, .mle-quick-check";
const KEY_STEPS = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1, Home: -Infinity, End: Infinity };
const slides = document.getElementsByClassName("slide");
let currentIndex = 0;

// Whether `body` has room for its content, with any one response of a quick check open.
function hasRoom(body) {
  return [null, ...body.querySelectorAll(".mle-options > details")].every((option) => {
    option?.toggleAttribute("open", true);
    const isWithinBounds = body.scrollHeight <= body.clientHeight && body.scrollWidth <= body.clientWidth;
    option?.toggleAttribute("open", false);
    return isWithinBounds;
  });
}

const continuesSentence = (block) => block.matches("div.math") || (block.firstChild instanceof Text && /^\s*\p{Ll}/u.test(block.firstChild.data));

// Move the blocks that overflow `slide` to a new slide after it.
function splitSlide(slide, body) {
  const blocks = [...body.querySelectorAll(UNSPLITTABLE)].filter((block) => !block.parentElement.closest(UNSPLITTABLE));
  const { bottom } = body.getBoundingClientRect();
  let index = blocks.findIndex((block) => block.getBoundingClientRect().bottom > bottom - SPLIT_FONT_SIZE);
  // Split between sentences: a displayed formula stays with the text that leads into it and the text that continues it.
  const sentenceIndex = blocks.findLastIndex((block, i) => i <= index && !continuesSentence(block));
  if (sentenceIndex > 0) index = sentenceIndex;
  if (index < 1) return false;

  let first = blocks[index];
  while (!first.parentElement.contains(blocks[index - 1])) first = first.parentElement;
  const box = first.parentElement.closest(".admonition");
  const range = new Range();
  range.setStartBefore(first);
  range.setEndAfter(body);
  const list = first.parentElement;
  const continuation = slide.cloneNode(false);
  continuation.append(slide.firstElementChild.cloneNode(true), range.extractContents(), slide.lastElementChild.cloneNode(true));
  if (list.matches("ol")) first.parentElement.start = list.start + list.children.length;
  if (box) first.closest(".admonition").prepend(box.querySelector(".admonition-title").cloneNode(true));
  continuation.classList.add("continuation");
  slide.after(continuation);
  return true;
}

function fitSlide(slide) {
  const body = slide.querySelector(".slide-body");
  const setFontSize = (size) => body.style.setProperty("font-size", `${size}px`);
  for (const size of FONT_SIZES.filter((size) => size <= SPLIT_FONT_SIZE || !slide.matches(".continuation"))) {
    setFontSize(size);
    if (hasRoom(body)) return;
  }
  setFontSize(SPLIT_FONT_SIZE);
  if (!splitSlide(slide, body) || !hasRoom(body)) setFontSize(FONT_SIZES.at(-1));
}

function showSlide(index) {
  currentIndex = Math.max(0, Math.min(slides.length - 1, index));
  [...slides].forEach((slide, i) => slide.classList.toggle("current", i === currentIndex));
  document.body.classList.remove("blank");
  history.replaceState(null, "", `#${currentIndex + 1}`);
}

function showLinkedSlide() {
  const name = location.hash.slice(1); // a slide's number, or the id of a meeting or a block
  const slide = document.getElementById(name)?.closest(".slide");
  showSlide(slide ? [...slides].indexOf(slide) : (parseInt(name) || 1) - 1);
}

function handleKey(event) {
  const { key, target } = event;
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  // A control keeps the keys that operate it. A clicker's Page Up and Page Down always change the slide.
  if (key === " " ? target.matches("button, input, summary") : target.matches("input") && /Arrow|Home|End/.test(key)) return;
  if (key in KEY_STEPS) showSlide(currentIndex + (key === " " && event.shiftKey ? -1 : KEY_STEPS[key]));
  else if (/^[b.]$/i.test(key)) document.body.classList.toggle("blank");
  else if (/^f$/i.test(key)) document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
  else if (key === "Escape") target.blur();
  else return;
  event.preventDefault();
}

function scaleDeck() {
  document.body.style.setProperty("--scale", Math.min(innerWidth / 1280, innerHeight / 720));
}

addEventListener("load", async () => {
  document.body.getBoundingClientRect(); // a layout starts the loading of the fonts
  await document.fonts.ready;
  document.querySelectorAll(".mle-options").forEach((options, index) => {
    for (const option of options.children) option.name = `check-${index}`; // one response is open at a time
  });
  for (const slide of slides) fitSlide(slide); // the collection is live, so this includes the continuations
  [...slides].forEach((slide, index) => (slide.querySelector("footer span").textContent = `${index + 1} / ${slides.length}`));
  for (const button of document.querySelectorAll(".slide-buttons button")) {
    button.addEventListener("click", () => showSlide(currentIndex + Number(button.value)));
  }
  addEventListener("keydown", handleKey);
  addEventListener("hashchange", showLinkedSlide);
  addEventListener("resize", scaleDeck);
  scaleDeck();
  showLinkedSlide();
  document.body.classList.add("presenting");
});
