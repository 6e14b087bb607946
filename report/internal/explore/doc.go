// Package explore turns results into the data that a report embeds: courses, settings and changes. It takes its
// words and its tables' cells from package narrative, and adds the series, the numbers to sort by, and the indexes
// that lead from one thing to another.
package explore
