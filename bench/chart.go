package main

import (
	"bytes"
	"fmt"
	"math"
)

// barGroup holds one family's rates.
type barGroup struct {
	family            string
	floor, peer, ours float64
}

const (
	chartWidth, plotLeft, plotWidth, plotTop = 760, 120, 520, 92
	barHeight, barGap, groupHeight           = 15, 2, 68

	oursColor, peerColor, floorColor = "#1f6feb", "#e08a1e", "#c9d1d9"
	inkColor, faintColor, gridColor  = "#1f2328", "#59636e", "#e6eaef"
)

type canvas struct{ bytes.Buffer }

func (c *canvas) rect(x, y, width, height float64, color string) {
	fmt.Fprintf(c, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>`+"\n", x, y, width, height, color)
}

func (c *canvas) text(x, y float64, size int, anchor, color, text string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" font-size="%d" text-anchor="%s" fill="%s">%s</text>`+"\n", x, y, size, anchor, color, text)
}

// drawChart returns an SVG with a background of its own, to be legible on a dark page too.
func drawChart(groups []barGroup) []byte {
	var fastest float64
	for _, g := range groups {
		fastest = max(fastest, g.floor, g.peer, g.ours)
	}
	bottom := float64(plotTop + groupHeight*len(groups))
	height := bottom + 32
	var c canvas
	fmt.Fprintf(&c, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%.0f" viewBox="0 0 %[1]d %.0[2]f" role="img" font-family="Helvetica, Arial, sans-serif">`+"\n", chartWidth, height)
	const title = "Requests a second on one core, in a scale-up over many instance types"
	c.WriteString("<title>" + title + "</title>\n")
	c.rect(0, 0, chartWidth, height, "#ffffff")
	c.text(20, 32, 18, "start", inkColor, title)
	c.legend()

	scale := plotWidth / fastest
	for rate, step := 0.0, gridStep(fastest); rate <= fastest; rate += step {
		c.rect(plotLeft+rate*scale, plotTop-8, 1, bottom-plotTop, gridColor)
		c.text(plotLeft+rate*scale, bottom+10, 12, "middle", faintColor, thousands(rate))
	}
	for i, g := range groups {
		c.group(g, float64(plotTop+groupHeight*i), scale)
	}
	c.WriteString("</svg>\n")
	return c.Bytes()
}

func (c *canvas) legend() {
	for _, key := range []struct {
		x           float64
		color, name string
	}{
		{20, oursColor, "userdata-server"},
		{160, peerColor, "peer: Karpenter; Butane for ignition"},
		{420, floorColor, "floor: net/http writing fixed bytes"},
	} {
		c.rect(key.x, 49, 12, 12, key.color)
		c.text(key.x+18, 60, 13, "start", faintColor, key.name)
	}
}

func (c *canvas) group(g barGroup, top, scale float64) {
	c.text(plotLeft-12, top+2*barHeight, 14, "end", inkColor, g.family)
	bar := func(row, rate float64, color string) {
		y := top + row*(barHeight+barGap)
		c.rect(plotLeft, y, max(1, rate*scale), barHeight, color)
		c.text(plotLeft+rate*scale+6, y+12, 12, "start", inkColor, thousands(rate))
	}
	bar(0, g.ours, oursColor)
	if g.peer > 0 {
		bar(1, g.peer, peerColor)
	}
	bar(2, g.floor, floorColor)
}

// gridStep returns a round number that cuts the axis into at most seven steps.
func gridStep(longest float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(longest/7)))
	for _, factor := range []float64{1, 2, 5} {
		if longest/(factor*power) <= 7 {
			return factor * power
		}
	}
	return 10 * power
}
