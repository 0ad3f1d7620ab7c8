from django import template
from django.conf import settings

register = template.Library()


@register.simple_tag
def single_sign_on() -> str:
    """The provider's name, if there is one."""
    return str(settings.OIDC_NAME) if settings.OIDC_ISSUER else ""


@register.simple_tag
def second_factor_is_required() -> bool:
    return settings.REQUIRE_MFA
