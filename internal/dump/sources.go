package dump

import (
	"context"
	"io"
)

// Source is a dump, or a part of one, that is already open. Its name is for errors.
type Source struct {
	Name string
	Text io.Reader
}

// ReadAll reads the parts of one dump.
func ReadAll(ctx context.Context, sources []Source) (*Cluster, error) {
	var all []*Object
	for _, source := range sources {
		objects, err := read(ctx, source.Name, source.Text)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return gather(all), nil
}
