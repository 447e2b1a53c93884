"""The People page: your devices and password, and for the owner, members and invitations."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from stories.access import MemberRequest
from storyteller.household import devices, lan, members
from storyteller.household.devices import Device
from storyteller.household.member_forms import ChangePasswordForm, RemovalForm
from storyteller.household.owner import is_loopback, owner_only
from storyteller.household.signing_in import form_page


@never_cache
@require_safe
def people(request: MemberRequest) -> HttpResponse:
    if request.user.is_superuser and not request.user.has_usable_password():
        return redirect("household:set_up")
    listed = _devices(request)
    everyone = sorted(members.everyone(), key=lambda each: each.pk != request.user.pk)
    context = {
        "members": [(each, [d for d in listed if d.member_id == each.pk]) for each in everyone],
        "invitations": members.open_invitations(),
    }
    return render(request, "household/people.html", context)


@never_cache
@form_page
def change_password(request: MemberRequest) -> HttpResponse:
    member = User.objects.get(pk=request.user.pk)
    form = ChangePasswordForm(request.POST if request.method == "POST" else None, member)
    if form.commit():
        devices.sign_in(request, member)
        messages.success(request, _("That is your password now. Your other devices must sign in."))
        return redirect("household:people")
    return render(request, "household/password.html", {"form": form})


@require_POST
def sign_out_device(request: MemberRequest, mark: str) -> HttpResponse:
    for device in _devices(request):
        if device.mark == mark:
            devices.sign_out(device)
            return redirect("household:people")
    raise Http404


@owner_only
@never_cache
@require_POST
def invite(request: MemberRequest) -> HttpResponse:
    # A guest's password would make everyone sign in, and the owner would have none.
    if not request.user.has_usable_password():
        return redirect("household:set_up")
    home, is_here = request.build_absolute_uri("/"), is_loopback(request.get_host())
    if is_here and (addresses := lan.addresses()):
        home, is_here = addresses[0], False
    link = home.rstrip("/") + reverse("household:join", args=[members.invite()])
    return render(request, "household/invitation.html", {"link": link, "only_here": is_here})


@owner_only
@require_POST
def cancel_invitation(request: MemberRequest, invitation_id: int) -> HttpResponse:
    members.open_invitations().filter(pk=invitation_id).delete()
    return redirect("household:people")


@owner_only
@never_cache
@form_page
def remove(request: MemberRequest, member_id: int) -> HttpResponse:
    member = get_object_or_404(members.everyone(), pk=member_id, is_superuser=False)
    form = RemovalForm(request.POST if request.method == "POST" else None, member)
    if form.is_valid():
        members.remove(member, form.heirs.get(form.cleaned_data["heir"]))
        messages.info(request, _("%(name)s is no longer a member.") % {"name": member.username})
        return redirect("household:people")
    return render(request, "household/remove.html", {"form": form, "member": member})


def _devices(request: MemberRequest) -> list[Device]:
    user = request.user
    return [each for each in devices.signed_in() if user.is_superuser or each.member_id == user.pk]
