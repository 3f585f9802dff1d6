package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestABatchKeepsToItsLimitAndStopsAtTheFirstFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var clusters []client.ObjectKey
		for _, name := range []string{"quick", "slow", "failing", "left", "last"} {
			clusters = append(clusters, client.ObjectKey{Namespace: "n", Name: name})
		}
		var out strings.Builder
		began := time.Now()
		err := inTurn(clusters, 2, &out, func(cluster client.ObjectKey, out io.Writer) error {
			if cluster.Name == "slow" {
				time.Sleep(time.Hour)
			}
			time.Sleep(time.Minute)
			if fmt.Fprintln(out, time.Since(began)); cluster.Name == "failing" {
				return errors.New("undone")
			}
			return nil
		})
		g := NewWithT(t)
		g.Expect(err).To(MatchError("n/failing: undone\nthese have not begun: n/left, n/last"))
		g.Expect(out.String()).To(Equal("n/quick: 1m0s\nn/failing: 2m0s\nn/failing: It has failed, so no further cluster begins.\nn/slow: 1h1m0s\n"))
	})
}
