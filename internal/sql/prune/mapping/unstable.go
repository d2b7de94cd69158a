package mapping

import (
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

// Unstable is props.Unstable.
func Unstable(root sqltree.Node, except ...sqltree.Node) (Obstacle, bool) {
	obstacle, found := props.Unstable(root, except...)
	return Obstacle(obstacle), found
}
