from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.actions import members
from projects.api.base import ProjectApi
from projects.models import Membership, Role
from projects.serving.addresses import link


class MemberSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Membership
        fields = ["id", "username", "role"]


class InvitationSerializer(serializers.Serializer):
    role = serializers.ChoiceField(Role.choices, default=Role.EXPERT)
    url = serializers.URLField(read_only=True)


class Members(ProjectApi):
    serializer_class = MemberSerializer

    @extend_schema(summary="The project's members", responses=MemberSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.page(self.viewer.visible(Membership).select_related("user"))


class MemberDetail(ProjectApi):
    serializer_class = MemberSerializer

    @extend_schema(summary="Change a member's role")
    def put(self, request: Request, slug: str, pk: int) -> Response:
        membership = self.find(Membership, pk=pk)
        members.set_role(membership, self.valid(MemberSerializer)["role"], self.user)
        return self.show(membership)

    @extend_schema(summary="Remove a member, with their tokens for this project")
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        members.remove_member(self.find(Membership, pk=pk))
        return Response(status=204)


class Invitations(ProjectApi):
    serializer_class = InvitationSerializer

    @extend_schema(summary="Make an invitation link for one person", responses={201: InvitationSerializer})
    def post(self, request: Request, slug: str) -> Response:
        role = self.valid(InvitationSerializer)["role"]
        return self.show(
            {"role": role, "url": link(members.invite(self.project, role, self.user), request)}, 201
        )
