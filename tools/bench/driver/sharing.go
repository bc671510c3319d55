// An agent with default settings on a smaller card, beside other programs.

package main

import (
	"errors"
	"fmt"
	"time"
)

// beside runs `work` while another program holds a context and memory on the card.
func (b *bench) beside(mode, size string, work func() error) error {
	neighbour, err := b.start("gpu_neighbour", mode, size)
	if err != nil {
		return err
	}
	defer b.end(&neighbour)
	if err := neighbour.await(60, func() bool { return neighbour.lastLines(1) == "ready" }); err != nil {
		return err
	}
	return errors.Join(work(), neighbour.checkRunning())
}

// proveWhileOthersTake starts one neighbour after another until the proof is done.
func (c *circuit) proveWhileOthersTake(step, size string) error {
	proved := make(chan error)
	go func() { proved <- c.measureCommand(step, 1) }()
	var refused error
	for count := 0; ; count++ {
		select {
		case err := <-proved:
			c.progress("    %d neighbours ran during the proof", count)
			return errors.Join(err, refused)
		default:
		}
		if _, _, err := c.output(30, line("gpu_neighbour", "take", size)); err != nil && refused == nil {
			refused = fmt.Errorf("during the proof: %w", err)
		}
	}
}

func (c *circuit) shareLargeCard(step string) error {
	take := func(size string) error { return c.do(30, "gpu_neighbour", "take", size) }
	if err := errors.Join(take("1.5GiB"), c.proveWhileOthersTake(step, "1.5GiB"), take("1.5GiB")); err != nil {
		return err
	}
	start := time.Now()
	err := c.agent.await(60, func() bool {
		status, err := c.status()
		return err == nil && gib(status.Devices[0].AllocatedBytes) < 4
	})
	c.progress("    the agent gave its memory back after %.0f s", time.Since(start).Seconds())
	return errors.Join(err, take("8GiB"))
}

func (c *circuit) shareSmallCard(step string) error {
	return c.beside("hold", "0", func() error { return c.measureCommand(step, 1) })
}

// measureSharing has ballast leave what an RTX 3090 and an RTX 3080 have.
func (c *circuit) measureSharing(poolMiB int) {
	if c.backend != "cuda" {
		return
	}
	for _, card := range []struct {
		step, free string
		share      func(string) error
	}{{"shared24", "24GiB", c.shareLargeCard}, {"shared10", "9.7GiB", c.shareSmallCard}} {
		c.step(card.step, func() error {
			c.endProcesses()
			err := c.beside("leave", card.free, func() error {
				defer c.endProcesses()
				if err := c.startLoadedAgent(nil, poolMiB, c); err != nil {
					return err
				}
				return card.share(card.step)
			})
			c.record("sharing."+c.kind+"."+card.step, outcome(err))
			return err
		})
	}
}
