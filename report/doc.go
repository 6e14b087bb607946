// Package report renders the results of simulations as text, Markdown, HTML,
// charts, JSON, CSV and JUnit. It never runs anything.
//
// Names in a result come from users' files, so each format keeps them inert:
// they cannot steer a terminal, become a spreadsheet formula or add markup to
// an SVG. Text leaves out a result's warnings, which belong on stderr.
//
// The data formats are written here. The rest goes through the packages in internal:
//
//	digest     what all formats agree on: the fates of seeds, medians, the cell to show
//	words      amounts, lists and causes of waiting, as a reader sees them
//	narrative  results to pages of words
//	explore    results to the data that a web page embeds
//	figures    results to figures
//	page       a page as terminal text or Markdown
//	chart      a figure as SVG or PNG
//	html       pages and figures as one web page
package report
