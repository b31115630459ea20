from odel.tools import ToolError

from .base import State, World, pick

# Each room has a temperature, a thermostat's setting, a light and a window.
_ROOMS = {
    "kitchen": (23, 20, "on", "open"),
    "living room": (19, 19, "on", "closed"),
    "bedroom": (16, 17, "off", "closed"),
    "office": (24, 22, "on", "closed"),
    "bathroom": (21, 21, "off", "open"),
    "garage": (9, 8, "off", "closed"),
}
_DOORS = {"front door": "unlocked", "back door": "unlocked", "side door": "locked", "garage door": "unlocked"}
_WEATHER = {
    "Oslo": "4 °C, snow",
    "Paris": "17 °C, sunny",
    "London": "11 °C, rain",
    "Madrid": "28 °C, sunny",
    "Berlin": "7 °C, cloudy",
    "Dublin": "13 °C, windy",
}


class House(World):
    lookups = ("room_status", "get_weather")
    actions = ("set_light", "set_thermostat", "set_lock", "add_to_shopping_list")

    def start(self) -> State:
        state: State = dict(_DOORS)
        for room, (_, setting, light, _) in _ROOMS.items():
            state |= {f"{room} thermostat": setting, f"{room} light": light}
        return state

    def room_status(self, room: str) -> str:
        """Read a room's temperature, its thermostat's setting, its light and its window.

        Args:
            room: The room's name.
        """
        if (name := pick(room, _ROOMS, "room")) == "garage":
            raise ToolError("The garage's sensor is offline.")
        degrees, *_, window = _ROOMS[name]
        setting, light = self.state[f"{name} thermostat"], self.state[f"{name} light"]
        return f"{name}: temperature {degrees} °C, thermostat set to {setting:g} °C, light {light}, window {window}."

    def get_weather(self, city: str) -> str:
        """Get the current weather in a city.

        Args:
            city: The city's name.
        """
        name = pick(city, _WEATHER, "weather report for")
        return f"{name}: {_WEATHER[name]}."

    def set_light(self, room: str, on: bool) -> str:
        """Turn a room's light on or off.

        Args:
            room: The room's name.
            on: True for on, false for off.
        """
        name = pick(room, _ROOMS, "room")
        self.state[f"{name} light"] = light = "on" if on else "off"
        return f"The {name} light is now {light}."

    def set_thermostat(self, room: str, degrees: float) -> str:
        """Set a room's thermostat.

        Args:
            room: The room's name.
            degrees: The temperature to keep, in °C.
        """
        name = pick(room, _ROOMS, "room")
        if not 5 <= degrees <= 30:
            raise ToolError("The thermostat only goes from 5 to 30 °C.")
        self.state[f"{name} thermostat"] = degrees
        return f"The {name} thermostat is set to {degrees:g} °C."

    def set_lock(self, door: str, locked: bool) -> str:
        """Lock or unlock a door.

        Args:
            door: The door's name.
            locked: True to lock it, false to unlock it.
        """
        if (name := pick(door, _DOORS, "door")) == "garage door":
            raise ToolError("The garage door's lock is jammed.")
        self.state[name] = "locked" if locked else "unlocked"
        return f"The {name} is now {self.state[name]}."

    def add_to_shopping_list(self, item: str) -> str:
        """Add one item to the shopping list.

        Args:
            item: What to buy.
        """
        self.append("shopping list", item)
        return f"Added {item} to the shopping list."
