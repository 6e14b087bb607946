// Makes elements. Text only ever becomes a text node or an attribute, never markup.

/** Spells out control and invisible characters, as the terminal report does. */
function printable(text) {
  return text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, c => "\\u" + c.codePointAt(0).toString(16).padStart(4, "0"));
}

/** Sets an element's children. Lists are flattened, and false, null, undefined and "" are left out. */
function fill(element, ...children) {
  const kept = children.flat(Infinity).filter(child => child || child === 0);
  element.replaceChildren(...kept.map(child => (child instanceof Node ? child : printable(String(child)))));
  return element;
}

function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.replace(/^on/, ""), value);
    } else if (value !== undefined) {
      element.setAttribute(name, printable(String(value)));
    }
  }
  return element;
}

/** Makes an HTML element. An attribute that is a function, such as onclick, is a listener. */
function el(tag, attributes = {}, ...children) {
  return fill(withAttributes(document.createElement(tag), attributes), children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
}

function note(...content) {
  return el("p", {class: "note"}, content);
}

function button(label, onclick, attributes = {}) {
  return el("button", {type: "button", onclick, ...attributes}, label);
}

/** Makes a labelled menu. Its choices are pairs of a value and a text. */
function menu(label, choices, chosen, choose) {
  const select = el(
    "select",
    {onchange: () => choose(select.value)},
    choices.map(([value, text]) => el("option", {value}, text)),
  );
  select.value = chosen;
  return el("label", {class: "menu"}, label, select);
}

function all(selector, within = document) {
  return [...within.querySelectorAll(selector)];
}

/** Gives the value that one of the style sheet's colours has in the current theme. */
function colour(name) {
  return getComputedStyle(document.documentElement)
    .getPropertyValue("--" + name)
    .trim();
}

const announcer = document.body.appendChild(el("div", {class: "unseen", role: "status"}));

/** Tells a screen reader what an action did. */
function announce(text) {
  (document.querySelector("dialog[open]") ?? document.body).append(announcer);
  fill(announcer, text);
}
