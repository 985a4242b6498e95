package database

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/ory/dockertest/v3"
	"github.com/ory/dockertest/v3/docker"
)

const (
	// imageVariable names an image that starts as the official one does.
	imageVariable = "MCPCONFORM_POSTGRES_IMAGE"
	defaultImage  = "postgres:17"
	containerPort = "5432/tcp"
	pingTimeout   = 3 * time.Second
)

func startContainer(ctx context.Context) (*postgresServer, string, error) {
	pool, err := dockertest.NewPool(engineAddress(ctx))
	if err != nil {
		return nil, "", fmt.Errorf("the Docker settings are wrong: %w", err)
	}
	pinging, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	if pool.Client.PingWithContext(pinging) != nil {
		return nil, "", errors.New("no Docker engine answers")
	}
	image := cmp.Or(os.Getenv(imageVariable), defaultImage)
	server, version, err := runImage(ctx, pool, image)
	if err != nil {
		return nil, "", fmt.Errorf("the Docker engine cannot run %s: %w", image, err)
	}
	return server, fmt.Sprintf("PostgreSQL %s through dockertest, image %s", version, image), nil
}

// engineAddress follows Docker's current context, which dockertest does not know of, and by which
// rootless Docker and Docker Desktop are found. A remote engine could not publish a port on this machine.
func engineAddress(ctx context.Context) string {
	if address := os.Getenv("DOCKER_HOST"); address != "" {
		return address
	}
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	// Without the docker command there is no context, and dockertest's default applies.
	output, _ := exec.CommandContext(ctx, "docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}").Output()
	if address := strings.TrimSpace(string(output)); strings.HasPrefix(address, "unix://") || strings.HasPrefix(address, "npipe://") {
		return address
	}
	return ""
}

func runImage(ctx context.Context, pool *dockertest.Pool, image string) (*postgresServer, string, error) {
	repository, tag := docker.ParseRepositoryTag(image)
	// dockertest would pull by itself, but could not be interrupted.
	if _, err := pool.Client.InspectImage(image); err != nil {
		pull := docker.PullImageOptions{Repository: repository, Tag: cmp.Or(tag, "latest"), Context: ctx}
		if err := pool.Client.PullImage(pull, docker.AuthConfiguration{}); err != nil {
			return nil, "", err
		}
	}
	password := rand.Text()
	options := &dockertest.RunOptions{
		Name:       "mcpconform-" + strings.ToLower(rand.Text()),
		Repository: repository,
		Tag:        tag,
		Env:        []string{"POSTGRES_PASSWORD=" + password},
		Cmd:        append([]string{"postgres"}, throwAwaySettings...),
	}
	network, port, err := keepOnLoopback(ctx, pool, options)
	if err != nil {
		return nil, "", err
	}
	resource, err := pool.RunWithOptions(options, func(host *docker.HostConfig) {
		host.NetworkMode, host.PublishAllPorts = network, false
	})
	if err != nil {
		// The container may have been created, and only failed to start.
		return nil, "", errors.Join(err, pool.RemoveContainerByName(options.Name))
	}
	server := &postgresServer{
		address: loopbackAddress(password, cmp.Or(port, resource.GetPort(containerPort))),
		stop:    resource.Close,
	}
	version, err := server.await(ctx, func() error { return containerExit(pool, resource.Container.ID) })
	return server, version, err
}

// keepOnLoopback publishes the server's port on loopback only. An engine without a bridge
// network cannot publish ports: there the container shares the host's network and is told a port.
func keepOnLoopback(ctx context.Context, pool *dockertest.Pool, options *dockertest.RunOptions) (network, port string, err error) {
	_, err = pool.Client.NetworkInfo("bridge")
	if _, bridgeless := errors.AsType[*docker.NoSuchNetwork](err); !bridgeless {
		options.ExposedPorts = []string{containerPort}
		options.PortBindings = map[docker.Port][]docker.PortBinding{containerPort: {{HostIP: "127.0.0.1"}}}
		return "bridge", "", err
	}
	port, err = freePort(ctx)
	options.Cmd = append(options.Cmd, "-p", port, "-c", "listen_addresses=127.0.0.1")
	return "host", port, err
}

// containerExit returns why the container has stopped, or nil while it runs.
func containerExit(pool *dockertest.Pool, id string) error {
	container, err := pool.Client.InspectContainer(id)
	if err != nil || container.State.Running {
		return err
	}
	var output strings.Builder
	err = pool.Client.Logs(docker.LogsOptions{Container: id, Stderr: true, ErrorStream: &output, Tail: "5"})
	return errors.Join(fmt.Errorf("the container exited with status %d: %s", container.State.ExitCode, strings.TrimSpace(output.String())), err)
}
