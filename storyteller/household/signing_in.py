"""The pages that are open to someone who is not signed in, and signing out."""

from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from stories.access import access_changed
from storyteller.household import devices, guessing, members
from storyteller.household.door import at_this_machine
from storyteller.household.member_forms import JoinForm, SignInForm
from storyteller.household.owner import owner

form_page = require_http_methods(["GET", "HEAD", "POST"])


@login_not_required
@never_cache
@form_page
def sign_in(request: HttpRequest) -> HttpResponse:
    has_owner = owner().has_usable_password()
    if not has_owner and at_this_machine(request):
        return redirect("household:set_up")
    source = guessing.source_of(request, is_here=at_this_machine(request))
    form = SignInForm(request.POST if request.method == "POST" else None, source)
    if form.is_valid():
        devices.sign_in(request, form.member)
        back = request.GET.get("next", "")
        return HttpResponseRedirect(back if url_has_allowed_host_and_scheme(back, None) else "/")
    status = 429 if form.has_error("__all__", "throttled") else 200
    context = {"form": form, "has_owner": has_owner}
    return render(request, "household/sign_in.html", context, status=status)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    access_changed.send(User)
    return redirect("/")


@login_not_required
@never_cache
@form_page
def set_up(request: HttpRequest) -> HttpResponse:
    """Name the owner that has played so far, so that every story stays theirs."""
    member = owner()
    if member.has_usable_password():
        raise PermissionDenied(_("This household already has its owner."))
    if not at_this_machine(request):
        raise PermissionDenied(_("The owner is set up on the computer that runs Storyteller."))
    form = JoinForm(request.POST if request.method == "POST" else None, member)
    if form.commit():
        devices.sign_in(request, member)
        messages.success(request, _("From now on, everyone signs in. You can invite them here."))
        return redirect("household:people")
    return render(request, "household/set_up.html", {"form": form})


@login_not_required
@never_cache
@form_page
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link uses nothing up, since a messaging app may open it first."""
    invitation = members.invitation(secret)
    if not invitation.exists():
        return render(request, "household/join.html", status=404)
    form = JoinForm(request.POST if request.method == "POST" else None, User())
    if form.commit(invitation):
        devices.sign_in(request, form.member)
        return redirect("/")
    return render(request, "household/join.html", {"form": form, "host": owner()})
