"""An uploaded image's score. The upload is the only file that is opened for it, and nothing of it is kept."""

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile

from riskglass.data.images.column import score_image
from riskglass.data.schema import ImageHead
from riskglass.errors import DataError
from riskglass.web.forms import UploadField
from riskglass.web.studies.sources import image_network

NO_NETWORK = "This server lacks the image network that the model was fitted with. Ask its administrator."


def uploaded_score(head: ImageHead, upload: UploadedFile) -> float:
    """Through the operator's network, whose fingerprint must be the model's."""
    content = UploadField().clean(upload).read()
    if (network := image_network()) is None:
        raise ValidationError(NO_NETWORK)
    try:
        return score_image(head.model_copy(update={"network": network}), content)
    except DataError as error:  # a message about the network would show the server's path
        raise ValidationError(NO_NETWORK if "network" in str(error) else str(error)) from error
