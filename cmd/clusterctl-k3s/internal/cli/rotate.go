package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

func rotateCommand() *cobra.Command {
	var (
		request controlplanev1.Rotate
		waits   bool
	)
	command := &cobra.Command{
		Use: "rotate certificates|token|encryption-key|ca CLUSTER", Short: "Give the running nodes new credentials, restarting one at a time", Args: cobra.ExactArgs(2),
		PreRunE: func(_ *cobra.Command, args []string) error {
			request.Kind = map[string]string{
				"certificates": controlplanev1.RotateCertificates, "token": controlplanev1.RotateToken, "encryption-key": controlplanev1.RotateEncryptionKey, "ca": controlplanev1.RotateCA,
			}[args[0]]
			switch {
			case request.Kind == "":
				return fmt.Errorf("%q cannot be rotated; use certificates, token, encryption-key or ca", args[0])
			case request.SecretName != "" && request.Kind != controlplanev1.RotateToken && request.Kind != controlplanev1.RotateCA:
				return fmt.Errorf("--from-secret is only for token and ca, since k3s itself makes the new %s", args[0])
			}
			return nil
		},
	}
	command.Flags().StringVar(&request.SecretName, "from-secret", "", "for token and ca, a Secret in the cluster's namespace with the new values")
	command.Flags().BoolVar(&waits, "wait", true, "show progress until the rotation has ended; ending the command does not end it")

	return runLive(command, func(ctx context.Context, m management, args []string) error {
		return m.askAndFollow(ctx, command.OutOrStdout(), args[1], "rotation", waits, func(spec *controlplanev1.KThreesControlPlaneSpec, id string) {
			request.ID, spec.Rotate = id, &request
		})
	})
}
