// Package endtoend tests the engine on a warehouse in memory, with the real analyzer: the properties that must hold
// of any history, and the cases that need both. Each binary that links the two is slow to build, so they are together.
package endtoend
