// Names the moments of the current run: on the calendar if it has a start, and otherwise by the time since 0s.

const dateFormats = new Map();

/** Says how times are shown: "utc", "local" or "elapsed". */
function clockKind() {
  if (!currentCourse().start) {
    return "elapsed";
  }
  return ["local", "elapsed"].includes(state.clock) ? state.clock : "utc";
}

function dateAt(seconds) {
  return new Date(Date.parse(currentCourse().start) + Math.round(seconds) * 1000);
}

function onCalendar(seconds, fields) {
  const options = {...fields, timeZone: clockKind() === "utc" ? "UTC" : undefined};
  const key = JSON.stringify(options);
  if (!dateFormats.has(key)) {
    dateFormats.set(key, new Intl.DateTimeFormat("en-GB", options));
  }
  return dateFormats.get(key).format(dateAt(seconds)).replaceAll(",", "");
}

const DAY = {weekday: "short", day: "numeric", month: "short"};
const MINUTE = {hour: "2-digit", minute: "2-digit"};
const SECOND = {...MINUTE, second: "2-digit"};

/** Writes a moment to the second. */
function moment(seconds) {
  return clockKind() === "elapsed" ? exactDuration(seconds) : onCalendar(seconds, {...DAY, ...SECOND});
}

function stretchText({from, to}) {
  if (clockKind() === "elapsed") {
    return `${moment(from)} to ${moment(to)}`;
  }
  const sameDay = onCalendar(from, DAY) === onCalendar(to, DAY);
  return `${moment(from)} to ${onCalendar(to, {...(sameDay ? {} : DAY), ...SECOND, timeZoneName: "short"})}`;
}

const TICK_STEPS = [
  1,
  2,
  5,
  10,
  15,
  30,
  60,
  120,
  300,
  600,
  900,
  1800,
  3600,
  7200,
  10800,
  21600,
  43200,
  ...[1, 2, 7, 14, 28, 91, 364].map(days => days * SECONDS_IN.d),
];

/** Gives round moments within a stretch, as many as can be labelled in a width of pixels. */
function ticks({from, to}, width) {
  const last = step => Math.floor(to / step) * step;
  const room = step => 20 + 7 * Math.max(...[last(step), last(step) - step].map(at => tickLabel(at, step).length));
  const fits = step => (width * step) / (to - from) >= Math.max(room(step), clockKind() === "elapsed" ? 52 : 64);
  const step = TICK_STEPS.find(fits) ?? to - from;
  let shift = 0; // from the run's seconds to those of the clock on the wall
  if (clockKind() !== "elapsed") {
    shift = dateAt(0) / 1000 - (clockKind() === "local" ? dateAt(from).getTimezoneOffset() * 60 : 0);
  }
  const found = [];
  for (let wall = Math.ceil((from + shift) / step) * step; wall - shift <= to; wall += step) {
    found.push({seconds: wall - shift, label: tickLabel(wall - shift, step)});
  }
  return found;
}

function tickLabel(seconds, step) {
  if (clockKind() === "elapsed") {
    return exactDuration(seconds);
  }
  const time = onCalendar(seconds, step < 60 ? SECOND : MINUTE);
  if (step >= SECONDS_IN.d || time === "00:00") {
    return onCalendar(
      seconds,
      step > SECONDS_IN.d ? {day: "numeric", month: "short"} : {weekday: "short", day: "numeric"},
    );
  }
  return time;
}

function clockMenu() {
  const choices = [
    ["utc", "UTC"],
    ["local", "this device's time zone"],
    ["elapsed", "time since the start"],
  ];
  const element = menu("Times in", choices, clockKind(), clock => go({clock}, {replace: true}));
  return following(element, () => (element.querySelector("select").value = clockKind()));
}
