package handlers_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// slowReader takes no answer until its deadline is set, or it is told to.
type slowReader struct {
	*httptest.ResponseRecorder
	read, cutOff chan struct{}
}

func (w slowReader) Write(data []byte) (int, error) {
	if w.Code != http.StatusOK {
		return len(data), nil
	}
	select {
	case <-w.read:
		return w.ResponseRecorder.Write(data)
	case <-w.cutOff:
		return 0, os.ErrDeadlineExceeded
	}
}

func (w slowReader) SetWriteDeadline(time.Time) error {
	close(w.cutOff)
	return nil
}

func TestLargeAnswersShareAMemoryBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, read := newFixture(t, ""), make(chan struct{})
		request := func(n int) string {
			return fmt.Sprintf(`{"customUserData": "%03d%s"}`, n, strings.Repeat("a", 1_000_000))
		}
		fetchSlowly := func(n int) slowReader {
			w := slowReader{httptest.NewRecorder(), read, make(chan struct{})}
			go f.router.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/v1/userdata/custom?maxSize=0", strings.NewReader(request(n))))
			synctest.Wait()
			return w
		}
		first := fetchSlowly(0)
		var same slowReader
		for range 50 {
			same = fetchSlowly(1)
		}
		expect(t, f.get("/metrics"), 200, "userdata_requests_in_flight 51")
		admitted := 2
		for admitted < 100 && fetchSlowly(admitted).Code == http.StatusOK {
			admitted++
		}
		if admitted < 30 || admitted > 42 {
			t.Errorf("%d different answers of 1 MB are held, in a budget of 40 MiB", admitted)
		}
		expect(t, f.post("custom?maxSize=0", request(999)), 503, "large answers")
		expect(t, f.post("custom?maxSize=0", request(1)), 200)
		expect(t, f.post("custom", "customUserData: a"), 200)

		time.Sleep(5 * time.Second)
		expect(t, f.post("custom?maxSize=0", request(999)), 200)
		synctest.Wait()
		close(read)
		synctest.Wait()
		if first.Body.Len() != 0 || same.Body.Len() != 1_000_003 {
			t.Errorf("the oldest reader got %d bytes and a later one %d; want only the oldest cut off", first.Body.Len(), same.Body.Len())
		}
		expect(t, f.get("/metrics"), 200, "userdata_requests_in_flight 0", `userdata_held_bytes{by="answers"} 0`, `userdata_held_bytes{by="bodies"} 0`)
	})
}
