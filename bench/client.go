package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// oneShot opens a connection for each request, as a newcomer must.
var oneShot = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// answer is the end of one request. Its status is 0 if err is set.
type answer struct {
	status     int
	retryAfter bool
	body       []byte
	took       time.Duration
	err        error
}

func (a answer) outcome() string {
	if a.err == nil {
		return strconv.Itoa(a.status)
	}
	cause := a.err // the outer errors name the port, and so can't be counted together
	for errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	return cause.Error()
}

func (a answer) succeeded() bool { return a.status == http.StatusOK }

// shed reports whether the server turned the request away as it should when busy.
func (a answer) shed() bool { return a.status == http.StatusServiceUnavailable && a.retryAfter }

func get(ctx context.Context, client *http.Client, url string) answer {
	return send(client, must(http.NewRequestWithContext(ctx, http.MethodGet, url, nil)))
}

func post(ctx context.Context, client *http.Client, url, token string, body []byte) answer {
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body)))
	request.GetBody = nil // or the transport could send a lost request again, and hide the loss
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return send(client, request)
}

func send(client *http.Client, request *http.Request) answer {
	start := time.Now()
	response, err := client.Do(request)
	if err != nil {
		return answer{took: time.Since(start), err: err}
	}
	defer response.Body.Close()
	return readAnswer(response, start)
}

func readAnswer(response *http.Response, start time.Time) answer {
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{took: time.Since(start), err: err}
	}
	return answer{status: response.StatusCode, retryAfter: response.Header.Get("Retry-After") != "", body: body, took: time.Since(start)}
}

type answers []answer

// all is false for no answers, which would prove nothing.
func (as answers) all(good func(answer) bool) bool {
	return len(as) > 0 && len(as.where(good)) == len(as)
}

func (as answers) where(keep func(answer) bool) answers {
	return slices.DeleteFunc(slices.Clone(as), func(a answer) bool { return !keep(a) })
}

func (as answers) latency(q float64) time.Duration {
	return quantile(as, q, func(a answer) time.Duration { return a.took })
}

// String counts each outcome.
func (as answers) String() string {
	counts := map[string]float64{}
	for _, a := range as {
		counts[a.outcome()]++
	}
	var parts []string
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s × %s", thousands(counts[outcome]), outcome))
	}
	return strings.Join(parts, ", ")
}

// together makes n requests at once. The function that it returns waits for them.
func together(n int, request func(i int) answer) (wait func() answers) {
	results := make(answers, n)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { results[i] = request(i) })
	}
	return func() answers {
		running.Wait()
		return results
	}
}

// repeatedly has each client make requests, at least one, until the function that
// it returns is called. That lets the requests under way finish, and may be called again.
func repeatedly(ctx context.Context, clients int, pause time.Duration, request func(n int) answer) (finish func() answers) {
	ctx, cancel := context.WithCancel(ctx)
	results := make([]answers, clients)
	var running sync.WaitGroup
	for i := range clients {
		running.Go(func() {
			for n, more := i, true; more; n, more = n+clients, sleep(ctx, pause) {
				a := request(n)
				a.body = nil
				results[i] = append(results[i], a)
			}
		})
	}
	return func() answers {
		cancel()
		running.Wait()
		return slices.Concat(results...)
	}
}

// sleep reports whether it slept the whole time.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
