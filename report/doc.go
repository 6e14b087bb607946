// Package report renders the results of simulations as text, JSON, CSV and
// charts. It never runs anything.
//
// Names in a result come from users' files, so each format keeps them inert:
// they cannot steer a terminal, become a spreadsheet formula or add markup to
// an SVG. Text leaves out a result's warnings, which belong on stderr.
package report
