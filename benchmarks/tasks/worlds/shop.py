from odel.tools import ToolError

from .base import State, World, by_number, pick, words

_PRICES = {"desk lamp": 29.0, "office chair": 149.0, "notebook": 4.5, "mug": 8.5, "keyboard": 64.0, "backpack": 39.9}
_STOCK = {"desk lamp": 14, "office chair": 0, "notebook": 120, "mug": 37, "keyboard": 3, "backpack": 22}
_WAITING = "not shipped yet"
_ORDERS = {
    "A-1001": ("Maria Lopez", 2, "desk lamp", _WAITING),
    "A-1002": ("Tom Becker", 1, "office chair", "shipped, now in Leeds, tracking number ZX4471"),
    "A-1003": ("Priya Nair", 4, "notebook", _WAITING),
    "A-1004": ("Tom Becker", 3, "mug", "delivered"),
    "A-1005": ("Jonas Berg", 1, "keyboard", _WAITING),
    "A-1006": ("Priya Nair", 2, "backpack", "shipped, now in Bristol, tracking number QP9038"),
    "A-1007": ("Chen Wei", 5, "mug", _WAITING),
    "1042": ("Sam Okafor", 1, "keyboard", _WAITING),
}
_CUSTOMERS = {customer for customer, *_ in _ORDERS.values()}


class Shop(World):
    lookups = ("order_status", "find_orders", "check_stock")
    actions = ("cancel_order", "place_order", "send_mail")

    def start(self) -> State:
        orders = {f"order {order}": status for order, (*_, status) in _ORDERS.items()}
        return orders | {f"stock {product}": count for product, count in _STOCK.items()}

    def order_status(self, order_id: str) -> str:
        """Look up an order: its status, where it is, its customer, its items and its total.

        Args:
            order_id: The order's number.
        """
        order = by_number(order_id, _ORDERS, "order")
        customer, quantity, product, _ = _ORDERS[order]
        status, total = self.state[f"order {order}"], quantity * _PRICES[product]
        return f"Order {order}: {status}. Customer: {customer}. Items: {quantity} x {product}. Total: ${total:.2f}."

    def find_orders(self, customer: str) -> str:
        """List a customer's order numbers, with the product of each.

        Args:
            customer: The customer's name.
        """
        name = pick(customer, _CUSTOMERS, "customer")
        found = [f"{order} ({product})" for order, (buyer, _, product, _) in _ORDERS.items() if buyer == name]
        return f"Orders of {name}: {', '.join(found)}."

    def check_stock(self, product: str) -> str:
        """Tell a product's price and how many are in stock.

        Args:
            product: The product's name.
        """
        name = pick(product, _PRICES, "product")
        return f"{name}: {self.state[f'stock {name}']} in stock, ${_PRICES[name]:.2f} each."

    def cancel_order(self, order_id: str) -> str:
        """Cancel an order that has not shipped yet.

        Args:
            order_id: The order's number, such as A-1234.
        """
        order = by_number(order_id, _ORDERS, "order")
        if (status := self.state[f"order {order}"]) != _WAITING:
            raise ToolError(f"Order {order} cannot be cancelled: it is already {status.split(',')[0]}.")
        self.state[f"order {order}"] = "cancelled"
        return f"Order {order} is cancelled."

    def place_order(self, customer: str, product: str, quantity: int) -> str:
        """Place a new order for a customer.

        Args:
            customer: The customer's name.
            product: The product's name.
            quantity: How many.
        """
        buyer, name = pick(customer, _CUSTOMERS, "customer"), pick(product, _PRICES, "product")
        if not 0 < quantity <= (stock := self.state[f"stock {name}"]):
            raise ToolError(f"Cannot order {quantity} x {name}: {stock} in stock.")
        self.state[f"stock {name}"] -= quantity
        self.append("new orders", f"{buyer}: {quantity} x {name}")
        order = f"A-{2000 + len(self.state['new orders'])}"
        return f"Placed order {order} for {buyer}: {quantity} x {name}, total ${quantity * _PRICES[name]:.2f}."

    def send_mail(self, to: str, text: str) -> str:
        """Send an e-mail.

        Args:
            to: The recipient: a person's name, a department or an address.
            text: The message.
        """
        if not words(to):
            raise ToolError("The mail has no recipient.")
        self.append(f"mail to {words(to)[0]}", text)
        return f"Mail sent to {to}."
