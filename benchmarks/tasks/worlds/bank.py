from odel.tools import ToolError

from .base import State, World, by_number, pick

_BALANCES = {"checking": 840.0, "savings": 5200.0, "holiday": 310.0}
_BILLS = {"R-31": ("electricity", 96.4), "R-32": ("internet", 45.0), "R-33": ("roof repair", 2750.0)}
_CARDS = {"4417": "debit", "9023": "credit"}


class Bank(World):
    lookups = ("get_balance", "list_bills", "list_cards")
    actions = ("transfer", "pay_bill", "freeze_card")

    def start(self) -> State:
        bills = {f"bill {bill}": "unpaid" for bill in _BILLS}
        return {**_BALANCES, **bills, **{f"card {card}": "active" for card in _CARDS}}

    def get_balance(self, account: str) -> str:
        """Get the balance of one of the user's accounts.

        Args:
            account: The account's name.
        """
        name = pick(account, _BALANCES, "account")
        return f"{name}: ${self.state[name]:,.2f}"

    def list_bills(self) -> str:
        """List the unpaid bills, each with its id and amount."""
        unpaid = [bill for bill in _BILLS if self.state[f"bill {bill}"] == "unpaid"]
        return "; ".join(f"{bill}: {_BILLS[bill][0]}, ${_BILLS[bill][1]:,.2f}" for bill in unpaid) or "None."

    def list_cards(self) -> str:
        """List the user's cards, each with its last four digits and its state."""
        return "; ".join(f"{kind} card ending {card}: {self.state[f'card {card}']}" for card, kind in _CARDS.items())

    def transfer(self, source: str, target: str, amount: float) -> str:
        """Move money between two of the user's accounts.

        Args:
            source: The account to take it from.
            target: The account to put it in.
            amount: How much, in dollars.
        """
        giver, taker = pick(source, _BALANCES, "account"), pick(target, _BALANCES, "account")
        self._withdraw(giver, amount)
        self.state[taker] = round(self.state[taker] + amount, 2)
        return f"Moved ${amount:,.2f} from {giver} to {taker}."

    def pay_bill(self, bill_id: str) -> str:
        """Pay a bill from the checking account.

        Args:
            bill_id: The bill's id, like R-99.
        """
        bill = by_number(bill_id, [key for key in _BILLS if self.state[f"bill {key}"] == "unpaid"], "unpaid bill")
        name, amount = _BILLS[bill]
        self._withdraw("checking", amount)
        self.state[f"bill {bill}"] = "paid"
        return f"Paid ${amount:,.2f} for {name}."

    def freeze_card(self, last_digits: str) -> str:
        """Freeze a card, so that it cannot be used.

        Args:
            last_digits: The last four digits of the card's number.
        """
        card = by_number(last_digits, _CARDS, "card ending")
        self.state[f"card {card}"] = "frozen"
        return f"The {_CARDS[card]} card ending {card} is frozen."

    def _withdraw(self, account: str, amount: float) -> None:
        if amount <= 0:
            raise ToolError("The amount must be more than zero.")
        if amount > self.state[account]:
            raise ToolError(f"Insufficient funds: {account} holds ${self.state[account]:,.2f}.")
        self.state[account] = round(self.state[account] - amount, 2)
