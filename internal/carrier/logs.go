package carrier

import (
	"context"
	"strconv"
)

// Logs gives the last lines of each of the host's logs. It tries once, and does not leave the host.
func (s Session) Logs(ctx context.Context, lines int) ([]byte, error) {
	facts, err := s.Host.Open(ctx)
	if err == nil {
		err = s.installProgram(ctx, facts)
	}
	if err != nil {
		return nil, err
	}
	return s.Host.Run(ctx, nil, "logs", strconv.Itoa(lines))
}
