// Writes amounts and times as the terminal does, and reads them back for sorting.

const SECONDS_IN = {d: 86400, h: 3600, m: 60, s: 1};

/** Writes seconds in full, as in 1d2h3m4s. */
function exactDuration(seconds) {
  let left = Math.round(seconds);
  let text = "";
  for (const [letter, size] of Object.entries(SECONDS_IN)) {
    if (left >= size) {
      text += Math.floor(left / size) + letter;
      left %= size;
    }
  }
  return text || "0s";
}

/** Writes seconds in the two largest units that apply. It is the twin of units.Rounded in Go. */
function duration(seconds) {
  if (seconds > 0 && seconds < 1) {
    return "<1s";
  }
  const to = size => Math.round(seconds / size) * size;
  if (to(1) < SECONDS_IN.h) {
    return exactDuration(to(1));
  }
  return exactDuration(to(60) < SECONDS_IN.d ? to(60) : to(3600));
}

function amount(unit, value) {
  if (value < 0) {
    return "-" + amount(unit, -value);
  }
  switch (unit) {
    case "seconds":
      return duration(value);
    case "usd":
      return "$" + value.toFixed(2);
    case "share":
      return Math.floor(value * 1000 + 1e-6) / 10 + "%";
    default:
      return String(Math.round(value * 100) / 100);
  }
}

/** Rounds a share, but never to 0% or 100%, which say none and all. It is the twin of words.Percent in Go. */
function percent(share) {
  if (share > 0 && share < 0.01) {
    return "<1%";
  }
  return share > 0.99 && share < 0.999999 ? "99%" : Math.round(100 * share) + "%";
}

function count(n, noun) {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Gives the amount with which a cell's text begins, such as 90 for "1m30s (<100%)", or null if there is none. */
function leadingValue(text) {
  if (/^(none|same)\b/.test(text)) {
    return 0;
  }
  const found = text.match(/^([<>~≥]?) ?([+−-]?)\$?((?:[\d.]+[dhms])+(?![a-z\d])|\d+(?:\.\d+)?(?![\w.]))/);
  if (!found) {
    return null;
  }
  const [, bound, sign, digits] = found;
  let value = bound === "<" ? -0.001 : 0;
  for (const [, number, letter] of digits.matchAll(/([\d.]+)([dhms]?)/g)) {
    value += Number(number) * (SECONDS_IN[letter] ?? 1);
  }
  return sign && sign !== "+" ? -value : value;
}

/** Splits what was typed into a search or a filter into the words that must all match. */
function searchWords(text) {
  return text.toLowerCase().split(/\s+/).filter(Boolean);
}
