package tree

import "slices"

// Literal reads YAML that the program itself wrote, and places all of it where origin is.
func Literal(origin *Node, text string) *Node {
	return ParseValue(origin.Place, text, &Faults{})
}

// Word is a text, placed where origin is.
func Word(origin *Node, text string) *Node {
	return &Node{Place: origin.Place, Kind: String, Text: text}
}

// With returns a tree in which the keys lead to value. Where something other
// than a mapping is in the way, the tree stays as it is, for its reader to refuse.
func (n *Node) With(value *Node, keys ...string) *Node {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
	}
	if changed, err := n.Set(path, value); err == nil {
		return changed
	}
	return n
}

// Without returns a tree that lacks the last of the keys.
func (n *Node) Without(keys ...string) *Node {
	i := slices.Index(n.Keys, keys[0])
	if i < 0 {
		return n
	}
	if len(keys) > 1 {
		return n.With(n.Items[i].Without(keys[1:]...), keys[0])
	}
	out := *n
	out.Keys, out.Items = slices.Delete(slices.Clone(n.Keys), i, i+1), slices.Delete(slices.Clone(n.Items), i, i+1)
	return &out
}

// Rewrite returns a tree with each text replaced by what change returns for it. Change must not keep the path.
func (n *Node) Rewrite(change func(path Path, text *Node) *Node) *Node {
	return n.rewrite(make(Path, 0, 16), change)
}

func (n *Node) rewrite(path Path, change func(Path, *Node) *Node) *Node {
	if n.Kind == String {
		return change(path, n)
	}
	out := n
	for i, item := range n.Items {
		step := Step{Index: i}
		if n.Kind == Map {
			step = Step{Key: n.Keys[i]}
		}
		if changed := item.rewrite(append(path, step), change); changed != item {
			if out == n {
				out = new(*n)
				out.Items = slices.Clone(n.Items)
			}
			out.Items[i] = changed
		}
	}
	return out
}

// Moved returns a tree in which each value has the place that move gives for its own.
func (n *Node) Moved(move func(Place) Place) *Node {
	out := *n
	out.Place, out.Items = move(n.Place), slices.Clone(n.Items)
	for i, item := range n.Items {
		out.Items[i] = item.Moved(move)
	}
	return &out
}
