package scheduler

import "github.com/driftsim/driftsim/models/cluster"

// Search is the feasible nodes by ID, their scores for resources, and where the next search resumes.
type Search struct {
	Nodes  []int
	Scores []int64
	Next   int
}

// Searches returns a function that searches for a pod's node twice: with the roomIndex, and by trying every node.
func Searches(c *cluster.Cluster) func(*cluster.Pod) (indexed, plain Search) {
	s := &Scheduler{c: c, room: newRoomIndex(c)}
	return func(p *cluster.Pod) (indexed, plain Search) {
		w, r := p.Workload, s.counted(p.Workload)
		plain.Next = s.nextNode
		for range c.Joined {
			if plain.Next >= len(c.Joined) {
				plain.Next = 0
			}
			n := c.Joined[plain.Next]
			plain.Next++
			if w.Requests.Fits(&n.Free) && r.allows(n) {
				plain.Nodes = append(plain.Nodes, n.ID)
				plain.Scores = append(plain.Scores, leastAllocated(w, n)+balancedAllocation(w, n))
			}
			if len(plain.Nodes) == nodesToScore(len(c.Joined)) {
				break
			}
		}
		s.findFeasible(p, r)
		indexed.Next = s.nextNode
		for i, n := range s.feasible {
			indexed.Nodes, indexed.Scores = append(indexed.Nodes, n.ID), append(indexed.Scores, s.totals[i])
		}
		return indexed, plain
	}
}
