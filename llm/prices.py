"""What calls would cost, from the price list that ships with genai-prices. Nothing is fetched."""

from collections.abc import Sequence

from ..state.call import Call


def list_price(calls: Sequence[Call]) -> float | None:
    """In US dollars, or None unless the list knows every model."""
    hosted = [call for call in calls if not call.local]
    if not hosted:
        return None
    from genai_prices import Usage, calc_price

    prices = []
    for call in hosted:
        usage = Usage(
            input_tokens=call.prompt_tokens,
            cache_read_tokens=call.cached_tokens,
            cache_write_tokens=call.cache_write_tokens,
            output_tokens=call.completion_tokens,
        )
        try:
            prices.append(calc_price(usage, call.model.rpartition("/")[2]).total_price)
        except (LookupError, ValueError):  # or a server's counts do not add up
            return None
    return float(sum(prices))
