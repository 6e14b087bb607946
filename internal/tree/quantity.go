package tree

import (
	"regexp"
	"time"
	_ "time/tzdata" // for machines that have no zones of their own

	"k8s.io/apimachinery/pkg/api/resource"
)

// hugeExponent matches quantities that take minutes to parse or compare.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

// Quantity reads a Kubernetes quantity that is not negative. Null is zero.
func (v Value) Quantity() resource.Quantity {
	var q resource.Quantity
	if hugeExponent.MatchString(v.Text) || q.UnmarshalJSON(v.JSON()) != nil {
		v.Fail("%q is not a quantity; write one such as 2, 500m, 512Mi or 4Gi", v.Text)
	} else if q.Sign() < 0 {
		v.Fail("%s is negative; give 0 or more", v.Text)
	}
	return q
}

// TimeZone reads the name of a zone. Null is UTC.
func (v Value) TimeZone() *time.Location {
	zone, err := time.LoadLocation(v.Word())
	if err != nil || zone == time.Local {
		v.Fail("%q is not a time zone; write one such as UTC or Europe/Berlin", v.Text)
		return time.UTC
	}
	return zone
}
