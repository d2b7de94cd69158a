package script

import (
	"strconv"

	"github.com/dop251/goja"

	"tidemark/internal/diag"
	"tidemark/internal/project/literal"
)

// ToLiteral copies a JavaScript value, which the code at `at` computed.
func (r *Runtime) ToLiteral(v goja.Value, at diag.Range) literal.Value {
	return r.toLiteral(v, at, literal.Trail{}, 0)
}

// toLiteral copies the value that the last key of the trail names.
func (r *Runtime) toLiteral(v goja.Value, at diag.Range, trail literal.Trail, depth int) literal.Value {
	out := literal.Value{Range: at, Computed: trail.Parent}
	object, isObject := v.(*goja.Object)
	switch {
	case v == nil || goja.IsUndefined(v):
	case goja.IsNull(v):
		out.Kind = literal.Null
	case goja.IsString(v):
		out.Kind, out.Text = literal.String, v.String()
	case goja.IsNumber(v) || goja.IsBigInt(v):
		out.Kind, out.Number = literal.Number, v.ToFloat()
	case !isObject:
		out.Kind, out.Bool = literal.Bool, v.ToBoolean()
	case IsFunction(v):
		out.Kind = literal.Function
	case depth == literal.MaxDepth:
		r.Throw(diag.New(at, "this object contains itself, or nests more than %d deep", literal.MaxDepth))
	case IsArray(v):
		out.Kind = literal.List
		for _, item := range Items(object) {
			out.Items = append(out.Items, r.toLiteral(item, at, trail, depth+1))
		}
	default:
		keys, inside := object.Keys(), new(trail)
		out.Kind, out.Fields = literal.Object, make([]literal.Field, len(keys))
		for i, key := range keys {
			out.Fields[i] = literal.Field{
				Key: key, KeyRange: at,
				Value: r.toLiteral(object.Get(key), at, literal.Trail{Key: key, Parent: inside}, depth+1),
			}
		}
	}
	return out
}

// FromLiteral makes a JavaScript value.
func (r *Runtime) FromLiteral(v literal.Value) goja.Value {
	switch v.Kind {
	case literal.Null:
		return goja.Null()
	case literal.Bool:
		return r.ToValue(v.Bool)
	case literal.Number:
		return r.ToValue(v.Number)
	case literal.String:
		return r.ToValue(v.Text)
	case literal.List:
		array := r.NewArray()
		for i, item := range v.Items {
			r.Put(array, strconv.Itoa(i), r.FromLiteral(item))
		}
		return array
	case literal.Object:
		object := r.NewObject()
		for _, f := range v.Fields {
			r.check(object.DefineDataProperty(f.Key, r.FromLiteral(f.Value), goja.FLAG_TRUE, goja.FLAG_TRUE,
				goja.FLAG_TRUE))
		}
		return object
	default:
		return goja.Undefined()
	}
}

// IsFunction reports whether v can be called.
func IsFunction(v goja.Value) bool {
	_, ok := goja.AssertFunction(v)
	return ok
}

// IsArray reports whether v is an array.
func IsArray(v goja.Value) bool {
	object, ok := v.(*goja.Object)
	return ok && object.ClassName() == "Array"
}

// Items returns the members of an array, less its holes. Any other value is its own only member.
func Items(v goja.Value) []goja.Value {
	array, ok := v.(*goja.Object)
	if !ok || !IsArray(v) {
		return []goja.Value{v}
	}
	var items []goja.Value
	for _, key := range array.Keys() {
		if _, err := strconv.Atoi(key); err == nil {
			items = append(items, array.Get(key))
		}
	}
	return items
}
