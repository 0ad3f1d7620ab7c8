from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects import access
from projects.actions import tokens
from projects.api.base import Api, ProjectApi
from projects.models import Role, Scope, Token


class TokenSerializer(serializers.ModelSerializer):
    user = serializers.CharField(source="user.username", help_text="Whom it acts as.")
    project = serializers.CharField(source="project.slug", allow_null=True, help_text="Null for all.")
    scopes = serializers.ListField(
        child=serializers.ChoiceField(Scope.choices), help_text="Empty for all that the role allows."
    )

    class Meta:
        model = Token
        fields = ["id", "name", "user", "project", "scopes", "expires", "last_used", "created"]


class IssuedTokenSerializer(TokenSerializer):
    token = serializers.SerializerMethodField(help_text="The secret. It is not shown again.")

    class Meta(TokenSerializer.Meta):
        fields = ["token", *TokenSerializer.Meta.fields]

    def get_token(self, token: Token) -> str:
        return self.context["secret"]


class LimitsSerializer(serializers.Serializer):
    scopes = serializers.ListField(
        child=serializers.ChoiceField(Scope.choices),
        default=list,
        max_length=len(Scope),
        help_text="Default: all that the role allows, and the calling token too.",
    )
    days = serializers.IntegerField(
        min_value=1,
        max_value=tokens.MAX_DAYS,
        required=False,
        allow_null=True,
        help_text="Default: no expiry. It never outlives the calling token.",
    )


class NewProjectTokenSerializer(LimitsSerializer):
    name = serializers.CharField(max_length=100, required=False)
    role = serializers.ChoiceField(
        Role.choices, required=False, help_text="Default: the least that the scopes need, or a model team's."
    )


class NewOwnTokenSerializer(LimitsSerializer):
    name = serializers.CharField(max_length=100)
    project = serializers.CharField(allow_null=True, help_text="A slug, or null for all your projects.")


def described(issued: tokens.Issued) -> dict[str, object]:
    return IssuedTokenSerializer(issued.token, context={"secret": issued.secret}).data


class ProjectTokens(ProjectApi):
    serializer_class = TokenSerializer

    @extend_schema(summary="The tokens that are tied to this project", responses=TokenSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.page(self.viewer.visible(Token).select_related("user", "project"))

    @extend_schema(
        summary="Make a token with a role in this project",
        request=NewProjectTokenSerializer,
        responses={201: IssuedTokenSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        asked = self.valid(NewProjectTokenSerializer)
        return Response(described(tokens.create_project_token(self.project, maker=self.user, **asked)), 201)


class ProjectToken(ProjectApi):
    @extend_schema(summary="Revoke a token, and those that it made", responses={204: None})
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        tokens.revoke(self.find(Token, pk=pk))
        return Response(status=204)


class OwnTokens(Api):
    serializer_class = TokenSerializer

    @extend_schema(
        summary="Your tokens; a token sees itself and those that it made",
        responses=TokenSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        return self.page(access.tokens_of(self.user))

    @extend_schema(
        summary="Make a token that acts as you",
        request=NewOwnTokenSerializer,
        responses={201: IssuedTokenSerializer},
    )
    def post(self, request: Request) -> Response:
        asked = self.valid(NewOwnTokenSerializer)
        if asked["project"] is not None:
            asked["project"] = get_object_or_404(access.projects_of(self.user), slug=asked["project"])
        return Response(described(tokens.create_token(self.user, **asked)), 201)


class OwnToken(Api):
    @extend_schema(summary="Revoke a token of yours, and those that it made", responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        tokens.revoke(get_object_or_404(access.tokens_of(self.user), pk=pk))
        return Response(status=204)
