//go:build linux

package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
)

const nodeName = "node1"

// kubeletSettings are kernel settings that the kubelet requires. They apply to the whole machine, so the node mounts
// files with these values over them, and the real settings stay as they are.
var kubeletSettings = map[string]string{
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",
}

// isolate sets up the mounts, the host name and the network in the node's new Linux namespaces.
func isolate() error {
	err := runAll(
		// Making the mounts private detaches them from the machine's. The kubelet then needs them to be shared.
		"mount --make-rprivate /",
		"mount --make-rshared /",
		"mount -t proc proc /proc",
		"mount -t tmpfs tmpfs /run",
		"mount -t tmpfs tmpfs /var/log",
		"mount -t tmpfs -o X-mount.mkdir tmpfs /var/lib/kubelet",
		"mount -t tmpfs -o X-mount.mkdir tmpfs /var/lib/cni",
		"hostname "+nodeName,
		"ip link set lo up",
		// A bridge with no MAC address of its own takes that of a pod, and changes it when the pod ends.
		"ip link add cni0 address 02:00:0a:f4:00:01 type bridge",
		"ip address add "+nodeIP+"/24 dev cni0",
		"ip link set cni0 up",
		"ip route add default dev cni0",
		"sysctl -w net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1",
	)
	if err != nil {
		return err
	}
	for setting, value := range kubeletSettings {
		standIn := "/run/" + strings.ReplaceAll(setting, "/", ".")
		if err := os.WriteFile(standIn, []byte(value+"\n"), 0o644); err != nil {
			return err
		}
		if err := runAll("mount --bind " + standIn + " /proc/sys/" + setting); err != nil {
			return err
		}
	}
	return nil
}

func runAll(commands ...string) error {
	for _, command := range commands {
		args := strings.Fields(command)
		if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", command, err, out)
		}
	}
	return nil
}
