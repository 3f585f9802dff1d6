// This program prints each component's flags as JSON, hidden ones included. It is built in the lab's k3s module.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/spf13/pflag"
	apiserver "k8s.io/kubernetes/cmd/kube-apiserver/app"
	controllermanager "k8s.io/kubernetes/cmd/kube-controller-manager/app"
	proxy "k8s.io/kubernetes/cmd/kube-proxy/app"
	scheduler "k8s.io/kubernetes/cmd/kube-scheduler/app"
	kubelet "k8s.io/kubernetes/cmd/kubelet/app/options"
)

func main() {
	// The kubelet's command keeps its flags to itself.
	kubeletFlags := pflag.NewFlagSet("kubelet", pflag.ContinueOnError)
	config, err := kubelet.NewKubeletConfiguration()
	if err != nil {
		log.Fatal(err)
	}
	kubelet.NewKubeletFlags().AddFlags(kubeletFlags)
	kubelet.AddKubeletConfigFlags(kubeletFlags, config)
	kubelet.AddGlobalFlags(kubeletFlags)

	names := map[string][]string{}
	for component, flags := range map[string]*pflag.FlagSet{
		"kubelet":                 kubeletFlags,
		"kube-proxy":              proxy.NewProxyCommand().Flags(),
		"kube-apiserver":          apiserver.NewAPIServerCommand(nil).Flags(),
		"kube-scheduler":          scheduler.NewSchedulerCommand(nil).Flags(),
		"kube-controller-manager": controllermanager.NewControllerManagerCommand().Flags(),
	} {
		flags.VisitAll(func(flag *pflag.Flag) { names[component] = append(names[component], flag.Name) })
	}
	if err := json.NewEncoder(os.Stdout).Encode(names); err != nil {
		log.Fatal(err)
	}
}
