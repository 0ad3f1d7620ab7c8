from django.urls import include, path, register_converter
from django.urls.converters import StringConverter

from projects.api import audit, catalogue, images, layers, members, projects, rules, schemes, tokens
from projects.renditions import Size


class SizeConverter(StringConverter):
    regex = "|".join(Size)


register_converter(SizeConverter, "size")

in_project = [
    path("", projects.ProjectDetail.as_view(), name="api-project"),
    path("schemes/", schemes.Schemes.as_view(), name="api-schemes"),
    path("schemes/preview/", schemes.SchemePreview.as_view(), name="api-scheme-preview"),
    path("schemes/<int:number>/", schemes.SchemeDetail.as_view(), name="api-scheme"),
    path("rules/", rules.Rules.as_view(), name="api-rules"),
    path("rules/preview/", rules.RulesPreview.as_view(), name="api-rules-preview"),
    path("audit/", audit.Audit.as_view(), name="api-audit"),
    path("audit.csv", audit.AuditCsv.as_view(), name="api-audit-csv"),
    path("jobs/", projects.Jobs.as_view(), name="api-jobs"),
    path("jobs/<int:pk>/", projects.JobDetail.as_view(), name="api-job"),
    path("jobs/<int:pk>/cancel/", projects.JobCancel.as_view(), name="api-job-cancel"),
    path("jobs/<int:pk>/retry/", projects.JobRetry.as_view(), name="api-job-retry"),
    path("members/", members.Members.as_view(), name="api-members"),
    path("members/<int:pk>/", members.MemberDetail.as_view(), name="api-member"),
    path("invitations/", members.Invitations.as_view(), name="api-invitations"),
    path("tokens/", tokens.ProjectTokens.as_view(), name="api-tokens"),
    path("tokens/<int:pk>/", tokens.ProjectToken.as_view(), name="api-token"),
    path("images/<int:pk>/", images.ImageDetail.as_view(), name="api-image"),
    path("images/<int:pk>/targets/", images.ImageTargets.as_view(), name="api-image-targets"),
    path("images/<int:pk>/<size:size>.jpg", images.ImagePicture.as_view(), name="api-image-picture"),
    path("images/<int:pk>/layers/<slug:kind>/", layers.ImageLayer.as_view(), name="api-image-layer"),
]

urlpatterns = [
    path("catalogue/", catalogue.Catalogue.as_view(), name="api-catalogue"),
    path("catalogue/names/", catalogue.Names.as_view(), name="api-catalogue-names"),
    path("account/tokens/", tokens.OwnTokens.as_view(), name="api-own-tokens"),
    path("account/tokens/<int:pk>/", tokens.OwnToken.as_view(), name="api-own-token"),
    path("audit/", audit.WholeAudit.as_view(), name="api-whole-audit"),
    path("audit.csv", audit.WholeAuditCsv.as_view(), name="api-whole-audit-csv"),
    path("projects/", projects.Projects.as_view(), name="api-projects"),
    path("projects/<str:slug>/", include(in_project)),
]
