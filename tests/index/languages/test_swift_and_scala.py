from linking import links

from support import index_of

SWIFT = {
    "Package.swift": 'let package = Package(targets: [.target(name: "Money"), .target(name: "Shop")])\n',
    "Sources/Money/Coin.swift": "public struct Coin {}\npublic func round() {}\npublic let rate = 2\n",
    "Sources/Money/Base.swift": "public class Base {}\n",
    "Sources/Shop/Base.swift": "class Base {\n  func log() {}\n}\nprotocol Payer { func pay() }\n",
    "Sources/Shop/More.swift": "extension Cart {\n  func empty() { self.add(rate: 1) }\n}\n",
    "Sources/Shop/Cart.swift": """import Foundation
import Money
final class Cart<T>: Base, Payer {
  var total: Coin { Coin() }
  init() { log(); empty() }
#if os(iOS)
  func add(rate: Int) { let round = rate; print(round) }
#else
  static func == (a: Cart, b: Cart) -> Bool { true }
#endif
}
""",
}


def definitions(files, path):
    return [f"{each.kind} {each.name}" for each in index_of(files).definitions(path)]


def test_swift_definitions():
    assert definitions(SWIFT, "Sources/Shop/Cart.swift") == [
        "class Cart",
        *(f"function Cart.{name}" for name in ("total", "init", "add", "==")),
    ]
    assert definitions(SWIFT, "Sources/Money/Coin.swift") == ["class Coin", "function round", "variable rate"]


def test_a_swift_file_sees_its_own_module_first_and_then_its_imports():
    assert links(SWIFT, "Sources/Shop/Cart.swift") == {
        "imports Sources/Money/Coin.swift",
        "references Sources/Money/Coin.swift:Coin",
        "calls Sources/Money/Coin.swift:Coin",
        "inherits Sources/Shop/Base.swift:Base",
        "inherits Sources/Shop/Base.swift:Payer",
        "calls Sources/Shop/Base.swift:Base.log",
        "calls Sources/Shop/More.swift:Cart.empty",
    }
    assert links(SWIFT, "Sources/Shop/More.swift") == {
        "references Sources/Shop/Cart.swift:Cart",
        "calls Sources/Shop/Cart.swift:Cart.add",
    }
    assert links({**SWIFT, "Sources/Shop/Lone.swift": "let a = Coin()\n"}, "Sources/Shop/Lone.swift") == set()


def test_the_files_of_an_xcode_project_see_each_other():
    files = {
        "App/Models/Cart.swift": "struct Cart {}\n",
        "AppTests/A.swift": "@testable import App\nlet a = Cart()\n",
    }
    assert links(files, "AppTests/A.swift") == {"calls App/Models/Cart.swift:Cart"}
    assert links(files | {"App/Use.swift": "let b = a\n"}, "App/Use.swift") == set()


SCALA = {
    "Coin.scala": "package shop.money\nclass Coin\nobject Tax { def of(n: Int) = n }\ntrait Payer\n",
    "package.scala": "package shop\npackage object util {\n  def log(n: Int) = ()\n}\n",
    "Base.scala": "package shop\nabstract class Base:\n  def check(): Unit\n",
    "Java.java": "package lib; public class Java {}\n",
    "Cart.scala": """package shop
package web

import money.{Coin => Cash, Tax}, lib.Java
import shop.util._

case class Cart(n: Int) extends Base with shop.money.Payer {
  def total(Java: Int) = { check(); log(Java); Tax.of(n); new Cash }
}
""",
}


def test_scala_follows_chained_packages_renames_and_package_objects():
    assert definitions(SCALA, "Cart.scala") == ["class Cart", "function Cart.total"]
    assert links(SCALA, "Cart.scala") == {
        *("imports Coin.scala", "imports Java.java"),
        *("inherits Base.scala:Base", "inherits Coin.scala:Payer", "calls Base.scala:Base.check"),
        *("calls package.scala:util.log", "calls Coin.scala:Tax.of", "calls Coin.scala:Coin"),
    }
