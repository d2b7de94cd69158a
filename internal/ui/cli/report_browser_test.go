package cli_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/rogpeppe/go-internal/txtar"

	"tidemark/internal/ui/chromium"
)

const hostileName = `<img src=x onerror=pwned=1> #a/b?%"'`

// TestReportInBrowser uses the page on testdata/report.txtar as a reader would.
func TestReportInBrowser(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	dir := "file://" + writeReports(t)
	b.do(chromedp.Navigate(dir + "/report.html"))

	for _, c := range []struct {
		name string
		test func(browser)
	}{
		{"search", testSearch}, {"keyboard", testKeyboard}, {"content", testContent},
		{"text", testTextStaysText}, {"dark", testDark}, {"phone", testPhone},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(browser{t, b.ctx, b.seen}) })
	}
	b.do(chromedp.ResetViewport(), chromedp.Navigate(dir+"/large.html"))
	t.Run("large", func(t *testing.T) { testLarge(browser{t, b.ctx, b.seen}) })

	requests := b.seen.list(&b.seen.requests)
	if !slices.Equal(requests, []string{dir + "/report.html", dir + "/large.html"}) {
		t.Errorf("the page asked for %q", requests)
	}
	if messages := b.seen.list(&b.seen.messages); len(messages) > 0 {
		t.Errorf("the console has %q", messages)
	}
	b.want(`try { main.innerHTML = "<b>"; "parsed" } catch { "refused" }`, "refused")
	b.want(`fetch("data:,").then(() => "fetched", () => "refused")`, "refused")
	if b.eval(`""`); len(b.seen.list(&b.seen.messages)) == 0 {
		t.Error("the console does not have the refusals, so it may have missed other messages")
	}
}

func testSearch(b browser) {
	b.open("graph")
	b.search("DAI")
	b.want(`texts("#results b")`, "daily")
	b.want(`texts(".node.match b") + " " + texts("#count")`, "daily 1 of 6 models")
	b.press(kb.Escape, "テスト") // the tag is in half-width letters
	b.want(`texts("#results b")`, "totals")
	b.press(kb.Escape, "no such thing", kb.Enter)
	b.want(`texts("#count") + " " + texts("h1")`, "0 of 6 models Overview")
	b.press(kb.Escape, "city", kb.ArrowDown, kb.ArrowDown, kb.ArrowUp)
	b.want(`texts("#results b")`, "copy|daily|events")
	b.press(kb.Enter)
	b.want(`texts(".eyebrow, tr.target td:first-child")`, "demo.mart.daily|city")
	b.search()
	b.want(`texts("#count")`, "6 models")
}

func testKeyboard(b browser) {
	const focused = `document.activeElement.title`
	b.open("model", "demo.mart.daily")
	b.press(kb.Tab)
	b.want(focused, "daily")
	b.press(kb.Tab, kb.ArrowUp, kb.ArrowRight)
	b.want(`texts(".reading")`, "2024-01-07: no rows")
	b.press(slices.Repeat([]string{kb.ArrowRight}, 20)...)
	b.want(`texts(".reading")`, "2024-01-27: stale, 1 row")

	b.open("model", "demo.raw.events")
	b.press(kb.Tab, kb.ArrowRight)
	if b.eval(focused) != "daily" { // the layout decides which is on top
		b.press(kb.ArrowDown)
	}
	if b.eval(focused) != "daily" {
		b.press(kb.ArrowUp)
	}
	b.press(kb.ArrowRight)
	b.want(focused, "totals")
	b.press(kb.ArrowLeft, kb.Enter)
	b.want(`texts(".eyebrow") + " " + document.activeElement.id`, "demo.mart.daily main")
	b.want(`history.back(); new Promise((done) => addEventListener("hashchange", () => done(texts(".eyebrow"))))`,
		"demo.raw.events")
}

func testContent(b browser) {
	b.open("partitions")
	b.want(`texts("h2")`, "mart.daily 10 built 1 stale 2 missing|raw.events 13 with rows|mart.copy 11 with rows")
	b.open("runs")
	b.want(`document.querySelector("details").open = true; drawn().then(() => texts("tbody td:first-child"))`,
		"2024-02-05 00:00|2024-02-04 00:00")
	b.want(`[...document.querySelectorAll(".chart.wide [class^=series]")]
		.map((path) => path.getBBox().height > 10).join()`, "true,true,false")
	b.open("schemas")
	b.want(`texts(".card > .changes li")`, "added tip INT64")
	b.want(`texts(".snapshots .changes li")`, "added coupon STRING")
	b.open("usage")
	b.want(`texts(".tile")`, "2queries|1users|2.0 TiBbilled|$12.50cost")
	b.want(`texts(".chart.wide:first-of-type text")`,
		"1 TiB|819.2 GiB|614.4 GiB|409.6 GiB|204.8 GiB|0 B|2024-01-01|2024-01-02|2024-01-03")

	b.open("model", "demo.mart.copy")
	b.want(`[...document.querySelectorAll("mark.warning")].map((m) => m.textContent).join("")`,
		"day > (SELECT MAX(day) FROM ${self()})")
	b.want(`texts(".line[data-number='3'] ~ .finding .rule")`, "unbounded-read|null-watermark")
	b.open("model", "demo.mart.totals")
	b.want(`document.querySelector(".columns details").open = true; drawn().then(() => texts(".columns a"))`,
		"daily.takings|events.yen")
	b.open("model", "demo.raw.events")
	b.want(`texts('tr:has([data-place="column/shop.city"]) a')`, "copy.shop.city|daily.city")
	b.open("model", "demo.mart.guess")
	b.want(`texts("main .badge.unknown") + document.querySelectorAll(".columns").length`, "unknown0")
	b.open("model", "demo.mart.gone")
	b.want(`texts("h1")`, "Not in this report")
}

func testTextStaysText(b browser) {
	b.open("graph")
	b.search("onerror=pwned", kb.Enter)
	b.want(`document.querySelector("h1").firstChild.data`, hostileName)
	b.search()
	b.open("model", "demo.mart.totals")
	b.want(`texts(".description, .columns p")`,
		"</script><script>window.pwned = 1</script> <!--<script>|<img src=x onerror=window.pwned=1>")
	b.want(`texts(".line[data-number='7'] .string")`, `'</code><iframe srcdoc="<script>top.pwned=1</script>">'`)
	b.everywhere(`window.pwned ?? document.querySelector("img, iframe, [onload], main script")?.outerHTML ?? ""`)
}

func testDark(b browser) {
	const brightness = `[getComputedStyle(document.body).backgroundColor, getComputedStyle(document.body).color]
		.map((colour) => colour.match(/\d+/)[0] > 128 ? "light" : "dark").join()`
	b.want(brightness, "light,dark")
	dark := emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}},
	}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, dark); err != nil {
		b.t.Fatal(err)
	}
	b.want(brightness, "dark,light")
	b.want(`theme.click();`+brightness, "light,dark")
}

func testPhone(b browser) {
	b.do(chromedp.EmulateViewport(340, 700))
	b.everywhere(`document.documentElement.scrollWidth > document.documentElement.clientWidth
		? "it scrolls sideways" : ""`)
	b.search("daily")
	b.want(`results.checkVisibility()`, "true")
	b.press(kb.Enter)
	b.want(`results.checkVisibility() + texts(".eyebrow")`, "falsedemo.mart.daily")
}

func testLarge(b browser) {
	b.want(`texts(".node b") + " " + results.querySelectorAll("a").length`, "definitions|many.js 100")
	b.search(slices.Repeat([]string{kb.ArrowDown}, 101)...)
	b.want(`texts("[aria-selected=true]")`, "s94")
	b.search("s129")
	b.want(`texts(".node.match")`, "many.js130 models")
	b.eval(`document.querySelector(".node.match").click(); ""`)
	b.want(`const node = document.querySelector(".node.match"),
		top = (e) => e.getBoundingClientRect().top, box = node.closest(".viewport");
		node.title + (top(node) > top(box) && top(node) < top(box) + box.clientHeight
			? " in view" : " out of view")`, "s129 in view")
}

// writeReports gives the project a history, and returns the folder of its pages.
func writeReports(t *testing.T) string {
	dir := t.TempDir()
	project, err := txtar.ParseFile("testdata/report.txtar")
	if err := errors.Join(err, txtar.Write(project, dir)); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		"query - <first.sql", "run --actions daily copy --now 2024-02-04",
		"query - <second.sql", "run --actions daily copy --now 2024-02-05",
		"query - <third.sql", "report --archive raw.jobs --out report.html --now 2024-02-06",
		"report --offline --vars sources=130 --out large.html",
	} {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "tidemark "+line)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
	return dir
}

type browser struct {
	t    *testing.T
	ctx  context.Context
	seen *events
}

// events holds what the page has asked for, and what it has logged.
type events struct {
	mu                 sync.Mutex
	requests, messages []string
}

func (e *events) note(event any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		e.requests = append(e.requests, event.Request.URL)
	case *runtime.EventExceptionThrown:
		e.messages = append(e.messages, event.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		e.messages = append(e.messages, fmt.Sprint("console.", event.Type))
	case *cdplog.EventEntryAdded: // such as a breach of the policy
		e.messages = append(e.messages, event.Entry.Text)
	}
}

func (e *events) list(which *[]string) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(*which)
}

func openBrowser(t *testing.T) browser {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, stop, err := chromium.Start(ctx)
	if errors.Is(err, chromium.ErrMissing) && os.Getenv("TIDEMARK_NEEDS_BROWSER") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	b := browser{t, ctx, &events{}}
	b.do(chromedp.Navigate("about:blank"))
	if err := chromedp.Listen(ctx, b.seen.note); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// eval returns the value of a script as text, once all that came before has been drawn.
func (b browser) eval(script string) string {
	b.t.Helper()
	const helpers = `var texts = (selector) =>
		[...document.querySelectorAll(selector)].map((e) => e.textContent.trim()).join("|");
		var drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
		drawn()`
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[chromedp.Void](helpers, chromedp.EvalAwaitPromise))
	value, failure := chromedp.Run(b.ctx, chromedp.Evaluate[any]("{"+script+"}", chromedp.EvalAwaitPromise))
	if err := errors.Join(err, failure); err != nil {
		b.t.Fatalf("%s: %v", script, err)
	}
	return fmt.Sprint(value)
}

func (b browser) want(script, want string) {
	b.t.Helper()
	if got := b.eval(script); got != want {
		b.t.Errorf("%s\n got %q\nwant %q", script, got, want)
	}
}

func (b browser) press(keys ...string) {
	b.t.Helper()
	b.eval(`""`)
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// search goes to the box by its shortcut.
// Unlike a keyboard, chromedp types the slash as well, and Escape takes it away.
func (b browser) search(keys ...string) {
	b.t.Helper()
	b.press("/", kb.Escape, strings.Join(keys, ""))
}

func (b browser) open(place ...string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("location.hash = %q", strings.Join(place, "/")))
}

// everywhere wants a script to find nothing wrong on any page, with all that is folded there opened.
func (b browser) everywhere(problem string) {
	b.t.Helper()
	pages := strings.Fields(b.eval(`[...document.querySelectorAll("nav a, #results a")]
		.map((a) => a.hash.slice(1)).join(" ")`))
	if len(pages) != 12 {
		b.t.Fatalf("the pages are %q", pages)
	}
	for _, page := range pages {
		b.open(page)
		b.eval(`document.querySelectorAll("details").forEach((d) => d.open = true); ""`)
		if got := b.eval(problem); got != "" {
			b.t.Errorf("%s: %s", page, got)
		}
	}
}
