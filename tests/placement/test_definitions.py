"""Each case is a source file in which `@@ recorded name` marks a function's executing line, and `^^` a lens."""

import re

import pytest

from tests.support.commands import annotate
from tests.support.programs import write

CASES = {
    "a.py": """
class Shop:
    @cached
    @other(1)
    def total(self):  # ^^ total
        return 1  # @@ Shop.total

def outer():
    async def inner():  # ^^ inner
        x = 1  # @@ outer.<locals>.inner
    return sorted(a, key=lambda x:  # ^^ <lambda>
        x + 1)  # @@ outer.<locals>.<lambda>
""",
    "a.js": """
class Shop {
  constructor() { // ^^ constructor
    this.a = 1; // @@ Shop
  }
  get size() { // ^^ size
    return 1; // @@ get size
  }
}
var Grid = class {
  constructor() { // ^^ constructor
    fill(); // @@ Grid
  }
  #load() { // ^^ #load
    read(); // @@ #load
  }
  load() {}
};
function parse$1() { // ^^ parse$1
  scan(); // @@ parse$1
}
exports.run = async function () { // ^^ run
  go(); // @@ exports.run
};
const twice = (x) => { // ^^ twice
  return 2 * x; // @@ twice
};
""",
    "a.ts": """
export abstract class Shop<T> {
  @memo()
  total<U>(a: U): number { // ^^ total
    return 1; // @@ Shop.total
  }
}
""",
    "a.tsx": """
export const View = (p: Props) => { // ^^ View
  return <b>{p.x}</b>; // @@ View
};
""",
    "a.go": """
package shop
func (l *List[T]) Map(f func(T)) { // ^^ Map
    l.x++ // @@ example.com/shop.(*List[go.shape.struct { A int }]).Map
    go func() { // ^^ func1
        l.y++ // @@ example.com/shop.(*List[...]).Map.func1
    }()
}
""",
    "a.rs": """
impl<T> Seal for Ledger<T> {
    #[inline]
    fn seal(&self) { // ^^ seal
        self.a(); // @@ <shop::Ledger<T> as shop::Seal>::seal
        self.b.iter().map(|x| { // ^^ {{closure}}
            x + 1 // @@ <shop::Ledger<T> as shop::Seal>::seal::{{closure}}
        });
    }
}
""",
    "a.c": """
static const char *
name_of(int id) { // ^^ name_of
    return names[id]; // @@ name_of.constprop.0
}
""",
    "a.cpp": """
namespace shop {
template <class T>
T *Box<T>::get(int i) const { // ^^ get
    return p + i; // @@ int* shop::Box<int>::get(int) const
}
bool operator<(const A &a, const A &b) { // ^^ operator<
    auto key = [](int x) { // ^^ key
        return x; // @@ shop::operator<(A const&, A const&)::{lambda(int)#1}::operator()(int) const
    };
    return a.x < b.x; // @@ shop::operator<(shop::A const&, shop::A const&)
}
}
""",
    "A.java": """
package shop;
class A {
    A() { // ^^ A
        x = 1; // @@ shop/A.<init>
    }
    @Override
    public <T> int size(T t) { // ^^ size
        items.forEach(i -> { // ^^ lambda$size$0
            n++; // @@ shop/A.lambda$size$0
        });
        return n; // @@ shop/A.size
    }
}
""",
    "A.hs": """
module A where
size :: [a] -> Int
size [] = 0 -- ^^ size
-- the rest
size (_ : r) = 1 + size r -- @@ A.size
""",
    "a.rb": """
module Shop
  class Cart
    def self.empty?(a) # ^^ empty?
      a.each do |x| # ^^ closure
        x.go # @@ block in Shop::Cart.empty?
      end
      true # @@ Shop::Cart.empty?
    end
  end
end
""",
    "a.php": """<?php
class Cart {
    #[Pure]
    public function total() { // ^^ total
        return 1; // @@ Shop\\Cart->total
    }
}
""",
    "A.cs": """
namespace Shop;
class Cart {
    [Pure]
    public int Total<T>(T a) { // ^^ Total
        return 1; // @@ Shop!Shop.Cart.Total(int)
    }
    int Size { // ^^ Size
        get { return 1; } // @@ Shop!Shop.Cart.get_Size()
    }
}
""",
    "a.lua": """
function run()
  step() -- @@ run
end
""",
}


@pytest.mark.parametrize("name", CASES)
def test_lenses_sit_on_names(tmp_path, name):
    def marked(mark):
        lines = enumerate(CASES[name].split("\n"), 1)
        return {number: found[1] for number, line in lines if (found := re.search(rf"{mark} (.*)", line))}

    frames = marked("@@")
    profile = "".join(f"root;{frame} ({name}:{line}) 1\n" for line, frame in frames.items())
    write(tmp_path, {name: CASES[name], "p.folded": profile})
    found = annotate(tmp_path, name, "p.folded")
    assert {row["line"]: row["name"] for row in found["functions"]} == marked(r"\^\^")
    assert [row["line"] for row in found["lines"]] == list(frames)
    assert not any(row["stale"] for row in found["lines"] + found["functions"])
