// Package series reads a time series from a CSV file, as Prometheus, Grafana or a spreadsheet writes it.
//
// Cells are parted by commas, semicolons or tabs, and rows come in any order. Times are in the column headed time,
// timestamp, date or datetime, or else in the first. An empty cell, NaN, null or n/a is passed over with a warning.
// What could be read in two ways is refused: two rows of one time, 04/03/2026, a local time that a change of
// clocks repeats or skips, units, and a separator that could mark either thousands or decimals.
package series
