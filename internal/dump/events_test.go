package dump_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLiveEventsRunFromTheirFirstTimeToTheirLast(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/api/v1/events", r.URL.Path)
		fmt.Fprint(w, `{"apiVersion": "v1", "kind": "EventList", "items": [
			{"metadata": {"name": "a"}, "involvedObject": {"kind": "Node", "name": "n"}, "reason": "DisruptionBlocked",
			 "eventTime": null, "firstTimestamp": "2026-03-02T08:00:00Z", "lastTimestamp": "2026-03-02T09:00:00Z"},
			{"metadata": {"name": "b"}, "involvedObject": {"kind": "Node", "name": "n"}, "reason": "DisruptionBlocked",
			 "eventTime": "2026-03-02T08:00:00.500000Z", "firstTimestamp": null, "lastTimestamp": null,
			 "series": {"count": 2, "lastObservedTime": "2026-03-02T09:00:00.500000Z"}}]}`)
	}).connect(t)
	events, err := server.ReadEvents(t.Context())
	require.NoError(t, err)
	require.Len(t, events, 2)
	for _, e := range events {
		assert.Equal(t, "n", e.About.Name)
		assert.Equal(t, "DisruptionBlocked", e.Reason)
		assert.Equal(t, time.Hour, e.Last.Sub(e.First))
	}
}
