package carrier

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// BackUp has the server upload a copy of its SQLite data to the link. Unlike the other methods it tries once, and does not leave the host.
func (s Session) BackUp(ctx context.Context, link nodeplan.Source) (uploaded nodeplan.Uploaded, err error) {
	facts, err := s.Host.Open(ctx)
	if err != nil {
		return uploaded, err
	}
	if err := s.installProgram(ctx, facts); err != nil {
		return uploaded, err
	}
	input, err := json.Marshal(link)
	if err != nil {
		return uploaded, err
	}
	output, err := s.Host.Run(ctx, bytes.NewReader(input), "backup")
	if err == nil && json.Unmarshal(output, &uploaded) != nil {
		err = errors.New("the answer of kthrees-node has broken off")
	}
	return uploaded, err
}
